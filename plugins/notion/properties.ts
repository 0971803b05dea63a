import type { CreatePageParameters } from '@notionhq/client';
import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';

export type PageProperties = NonNullable<CreatePageParameters['properties']>;

/** The properties of a page or a database, by name. */
export type PropertyDefinitions = Readonly<Record<string, { readonly type: string }>>;

const MAX_TEXT_RUN_LENGTH = 2000;

const textRunsSchema = z.array(z.object({ plain_text: z.string() })).min(1);
const recordSchema = z.record(z.string(), z.unknown());

/** Converts a Notion property value to a string, a number, a date string, or an array of those. */
export function toPlainValue(value: unknown): unknown {
  if (Array.isArray(value)) {
    const text = textRunsSchema.safeParse(value).data?.map((run) => run.plain_text);
    return text?.join('') ?? (value.length > 0 ? value.map(toPlainValue) : null);
  }
  const object = recordSchema.safeParse(value).data;
  if (!object) return value;
  if (typeof object.name === 'string') return object.name;
  if (typeof object.start === 'string') return [object.start, object.end].filter(Boolean).join('/');
  if ('prefix' in object) return [object.prefix, object.number].filter(Boolean).join('-');
  if (typeof object.type === 'string' && object.type in object) return toPlainValue(object[object.type]);
  return object.id ?? object;
}

export function toPlainValues(properties: PropertyDefinitions): Record<string, unknown> {
  const values = Object.entries(properties).map(
    ([name, property]) => [name, toPlainValue(property)] as const,
  );
  return Object.fromEntries(values.filter(([, value]) => value !== null));
}

export function getTitlePropertyName(definitions: PropertyDefinitions): string {
  return Object.keys(definitions).find((name) => definitions[name]?.type === 'title') ?? 'title';
}

const textSchema = z.union([z.string(), z.number()]).transform(String);
const stringListSchema = z.union([
  z.array(textSchema),
  textSchema.transform((list) => list.split(/\s*,\s*/).filter(Boolean)),
]);
const richTextSchema = textSchema.transform((content) =>
  // Splits by code point to keep surrogate pairs intact. A code point is at most two UTF-16 code units.
  (content.match(new RegExp(`.{1,${MAX_TEXT_RUN_LENGTH / 2}}`, 'gsu')) ?? []).map((run) => ({
    text: { content: run },
  })),
);
const optionSchema = textSchema.transform((name) => ({ name }));
const referenceListSchema = stringListSchema.transform((ids) => ids.map((id) => ({ id })));
const dateOrDateTimeSchema = z.union([
  z.iso.date(),
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
]);

interface PropertyEncoder {
  readonly expectedFormat: string;
  readonly schema: z.ZodType;
  /** The value that clears the property. Defaults to `null`. */
  readonly emptyValue?: unknown;
}

const ENCODERS_BY_TYPE: Readonly<Record<string, PropertyEncoder>> = {
  title: { expectedFormat: 'text', schema: richTextSchema, emptyValue: [] },
  rich_text: { expectedFormat: 'text', schema: richTextSchema, emptyValue: [] },
  number: {
    expectedFormat: 'a number',
    schema: z.union([
      z.number(),
      z
        .string()
        .regex(/^-?\d+(\.\d+)?$/)
        .transform(Number),
    ]),
  },
  checkbox: {
    expectedFormat: 'true or false',
    schema: z.union([z.boolean(), z.stringbool()]),
    emptyValue: false,
  },
  select: { expectedFormat: 'the name of an option', schema: optionSchema },
  status: { expectedFormat: 'the name of a status', schema: optionSchema },
  multi_select: {
    expectedFormat: 'a list of names',
    schema: stringListSchema.transform((names) => names.map((name) => ({ name }))),
    emptyValue: [],
  },
  date: {
    expectedFormat: 'an ISO date, a time with its offset, or start/end',
    schema: z
      .string()
      .transform((range) => range.split('/'))
      .pipe(z.array(dateOrDateTimeSchema).max(2))
      .transform(([start, end]) => ({ start, end })),
  },
  url: { expectedFormat: 'text', schema: textSchema },
  email: { expectedFormat: 'text', schema: textSchema },
  phone_number: { expectedFormat: 'text', schema: textSchema },
  people: { expectedFormat: 'a list of user ids', schema: referenceListSchema, emptyValue: [] },
  relation: { expectedFormat: 'a list of page ids', schema: referenceListSchema, emptyValue: [] },
};

function resolvePropertyName(requestedName: string, definitions: PropertyDefinitions): string {
  const names = Object.keys(definitions);
  const match =
    names.find((name) => name === requestedName) ??
    names.find((name) => name.toLowerCase() === requestedName.toLowerCase());
  if (match) return match;
  if (requestedName.toLowerCase() === 'title') return getTitlePropertyName(definitions);
  throw new ConductorError('invalid', `There is no property "${requestedName}".`, {
    hint: `Choose from: ${names.join(', ')}.`,
  });
}

function toProperty(name: string, type: string, value: unknown): unknown {
  // `value` is already in Notion's API format.
  if (recordSchema.safeParse(value).data?.[type] !== undefined) return value;
  const encoder = ENCODERS_BY_TYPE[type];
  if (!encoder)
    throw new ConductorError('invalid', `"${name}" is a ${type} property, which takes no plain value.`);
  if (value === null || value === '') return { [type]: encoder.emptyValue ?? null };
  const parsed = encoder.schema.safeParse(value);
  if (parsed.success) return { [type]: parsed.data };
  throw new ConductorError(
    'invalid',
    `"${name}" takes ${encoder.expectedFormat}, not ${JSON.stringify(value)}.`,
  );
}

/** Converts plain `values` to the API format of each property's type. */
export function toProperties(
  values: Readonly<Record<string, unknown>>,
  definitions: PropertyDefinitions,
): PageProperties {
  const entries = Object.entries(values).map(([requestedName, value]) => {
    const name = resolvePropertyName(requestedName, definitions);
    return [name, toProperty(name, definitions[name]?.type ?? 'title', value)];
  });
  return Object.fromEntries(entries);
}
