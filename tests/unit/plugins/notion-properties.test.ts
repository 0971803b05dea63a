import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ConductorError } from '../../../domain/errors.ts';
import { notionIdField } from '../../../plugins/notion/objects.ts';
import { toPlainValue, toProperties } from '../../../plugins/notion/properties.ts';

const options = { seed: 7 };
const toProperty = (type: string, value: unknown): any =>
  toProperties({ field: value }, { Field: { type } }).Field;
/** Simulates the response of Notion, which echoes the property with an id and a type. */
const roundTripValue = (type: string, value: unknown) =>
  toPlainValue({ id: 'a', type, ...toProperty(type, value) });

test('text of any length is sent whole, in runs within the length limit of Notion', async () => {
  const unit = fc.string({ unit: 'binary', minLength: 1 });
  const property = fc.property(unit, fc.integer({ min: 1, max: 900 }), (piece, repeatCount) => {
    const runs: string[] = toProperty('rich_text', piece.repeat(repeatCount)).rich_text.map(
      (run: any) => run.text.content,
    );
    expect(runs.join('')).toBe(piece.repeat(repeatCount));
    expect(runs.every((run) => run.length <= 2000 && run.isWellFormed())).toBe(true);
  });
  await fc.assert(property, options);
});

test('a plain value round-trips unchanged', async () => {
  const name = fc.string({ minLength: 1 });
  const day = fc
    .date({ min: new Date('1900-01-01'), max: new Date('2100-01-01'), noInvalidDate: true })
    .map((date) => date.toISOString().slice(0, 10));
  const values: Record<string, fc.Arbitrary<unknown>> = {
    number: fc.double({ noNaN: true, noDefaultInfinity: true }),
    checkbox: fc.boolean(),
    select: name,
    url: name,
    multi_select: fc.array(name, { minLength: 1 }),
    relation: fc.array(fc.uuid(), { minLength: 1 }),
    date: fc.array(day, { minLength: 1, maxLength: 2 }).map((days) => days.join('/')),
  };
  for (const [type, value] of Object.entries(values)) {
    await fc.assert(
      fc.property(value, (input) => {
        expect(roundTripValue(type, input)).toEqual(input);
      }),
      options,
    );
  }
});

test('any other value is sent under its type, or rejected with the property name', async () => {
  const type = fc.constantFrom('title', 'number', 'checkbox', 'status', 'date', 'people', 'formula');
  const property = fc.property(type, fc.jsonValue(), (propertyType, value) => {
    let serialized: object;
    try {
      serialized = toProperty(propertyType, value);
    } catch (error) {
      expect(error).toBeInstanceOf(ConductorError);
      expect(error).toMatchObject({ code: 'invalid', message: expect.stringContaining('"Field"') });
      return;
    }
    expect(serialized).toHaveProperty(propertyType);
  });
  await fc.assert(property, { ...options, numRuns: 500 });
});

test('an id is extracted from a URL, regardless of the preceding title', async () => {
  const property = fc.property(fc.uuid(), fc.stringMatching(/^[a-f\d-]{0,40}$/), (id, title) => {
    const undashedId = id.replaceAll('-', '');
    for (const form of [
      id,
      undashedId.toUpperCase(),
      `https://www.notion.so/acme/${title}-${undashedId}?pvs=4#top`,
    ])
      expect(notionIdField.parse(form)).toBe(id);
  });
  await fc.assert(property, options);
});
