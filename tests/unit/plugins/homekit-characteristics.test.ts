import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { toConductorError } from '../../../domain/errors.ts';
import {
  formatAcceptedValues,
  formatCharacteristicValue,
  hasCharacteristicValue,
  toCharacteristicValue,
} from '../../../plugins/homekit/characteristics.ts';
import type { Characteristic, CharacteristicValue } from '../../../plugins/homekit/homebridge.ts';

const options = { seed: 7, numRuns: 500 };
const createCharacteristic = (
  type: string,
  format: string,
  overrides: Partial<Characteristic> = {},
): Characteristic => ({
  type,
  format,
  canWrite: true,
  ...overrides,
});

// The limits are those of the HomeKit Accessory Protocol.
const BRIGHTNESS = createCharacteristic('Brightness', 'int', {
  unit: 'percentage',
  minValue: 0,
  maxValue: 100,
});
const TEMPERATURE = createCharacteristic('TargetTemperature', 'float', {
  unit: 'celsius',
  minValue: 10,
  maxValue: 38,
  minStep: 0.1,
});
const LOCK = createCharacteristic('LockTargetState', 'uint8', { minValue: 0, maxValue: 1 });
const DOOR = createCharacteristic('TargetDoorState', 'uint8', { minValue: 0, maxValue: 1 });
const MODE = createCharacteristic('TargetHeatingCoolingState', 'uint8', { validValues: [0, 1, 3] });
const ALARM = createCharacteristic('SecuritySystemTargetState', 'uint8');
const ON = createCharacteristic('On', 'bool');

const VALID_VALUES = new Map<Characteristic, readonly CharacteristicValue[]>([
  [BRIGHTNESS, Array.from({ length: 101 }, (_, percent) => percent)],
  [LOCK, [0, 1]],
  [DOOR, [0, 1]],
  [MODE, [0, 1, 3]],
  [ALARM, [0, 1, 2, 3]],
  [ON, [false, true]],
]);

function tryParseValue(target: Characteristic, input: CharacteristicValue) {
  try {
    return toCharacteristicValue(target, input);
  } catch (error) {
    expect(toConductorError(error).messageWithHint).toContain(`It takes: ${formatAcceptedValues(target)}.`);
    return undefined;
  }
}

test('a formatted value parses back, case-insensitively', async () => {
  for (const [target, values] of VALID_VALUES) {
    for (const value of values)
      expect(
        toCharacteristicValue(target, ` ${formatCharacteristicValue(target, value).toUpperCase()} `),
      ).toBe(value);
  }
  const property = fc.property(fc.integer({ min: 100, max: 380 }), (tenths) => {
    expect(toCharacteristicValue(TEMPERATURE, formatCharacteristicValue(TEMPERATURE, tenths / 10))).toBe(
      tenths / 10,
    );
    expect(hasCharacteristicValue({ ...TEMPERATURE, value: Math.fround(tenths / 10) }, tenths / 10)).toBe(
      true,
    );
    expect(hasCharacteristicValue({ ...TEMPERATURE, value: (tenths + 1) / 10 }, tenths / 10)).toBe(false);
  });
  await fc.assert(property, options);
});

test('any input yields a valid value or an error', async () => {
  const number = fc.oneof(fc.integer({ min: -5, max: 120 }), fc.double({ min: 0.01, max: 5, noNaN: true }));
  const input = fc.oneof(number, number.map(String), fc.boolean(), fc.string());
  const property = fc.property(fc.constantFrom(...VALID_VALUES.keys()), input, (target, value) => {
    expect([...VALID_VALUES.get(target)!, undefined]).toContain(tryParseValue(target, value));
  });
  await fc.assert(property, options);
});

test('a boolean-like input never operates a lock, door or alarm', () => {
  for (const target of [LOCK, DOOR, ALARM]) {
    for (const input of [true, false, 'on', 'off', 'yes', 'no', ''])
      expect(tryParseValue(target, input)).toBeUndefined();
  }
});
