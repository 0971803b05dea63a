import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import type { Characteristic, CharacteristicValue, HomebridgeService } from './homebridge.ts';

const SWITCH_LABELS = ['off', 'on'];

/** Labels of HomeKit's enum values, indexed by value. */
const VALUE_LABELS: Readonly<Record<string, readonly string[]>> = {
  On: SWITCH_LABELS,
  Active: SWITCH_LABELS,
  LockCurrentState: ['unlocked', 'locked', 'jammed', 'unknown'],
  LockTargetState: ['unlocked', 'locked'],
  CurrentDoorState: ['open', 'closed', 'opening', 'closing', 'stopped'],
  TargetDoorState: ['open', 'closed'],
  ContactSensorState: ['closed', 'open'],
  SecuritySystemCurrentState: ['home', 'away', 'night', 'disarmed', 'triggered'],
  SecuritySystemTargetState: ['home', 'away', 'night', 'disarmed'],
  CurrentHeatingCoolingState: ['off', 'heat', 'cool'],
  TargetHeatingCoolingState: ['off', 'heat', 'cool', 'auto'],
  TargetHeaterCoolerState: ['auto', 'heat', 'cool'],
};

const UNIT_SUFFIXES: Readonly<Record<string, string>> = {
  celsius: ' °C',
  percentage: '%',
  arcdegrees: '°',
  lux: ' lux',
  seconds: ' s',
};

/** Formats `value` as its label, or with its unit. */
export function formatCharacteristicValue(
  { type, format, unit = '' }: Characteristic,
  value: unknown,
): string {
  if (value === null || value === undefined) return 'unknown';
  const label = VALUE_LABELS[type]?.[Number(value)];
  if (label) return label;
  if (format === 'bool') return String(Boolean(value));
  return typeof value === 'string' ? value : `${JSON.stringify(value)}${UNIT_SUFFIXES[unit] ?? ''}`;
}

function getValidValues({ type, validValues }: Characteristic): readonly number[] | undefined {
  return validValues ?? VALUE_LABELS[type]?.map((_, index) => index);
}

export function formatAcceptedValues(target: Characteristic): string {
  const { format, minValue, maxValue } = target;
  const choices = getValidValues(target);
  if (choices) return choices.map((choice) => formatCharacteristicValue(target, choice)).join(', ');
  if (format === 'bool') return 'true, false';
  return minValue === undefined || maxValue === undefined
    ? format
    : `${minValue} to ${formatCharacteristicValue(target, maxValue)}`;
}

function parseNumericValue({ type, format }: Characteristic, input: CharacteristicValue): number {
  if (typeof input === 'number') return input;
  const word = String(input).trim().toLowerCase();
  const index = VALUE_LABELS[type]?.indexOf(word) ?? -1;
  if (index >= 0) return index;
  // Booleans are accepted only for switches: 1 means closed for a door, and locked for a lock.
  if (format === 'bool' || VALUE_LABELS[type] === SWITCH_LABELS)
    return Number(z.stringbool().safeParse(word).data);
  return Number(/^(-?\d+(?:\.\d+)?) ?(?:%|°c?)?$/.exec(word)?.[1]);
}

/**
 * Validates and converts `input`. Homebridge silently ignores some out-of-range values, so they are rejected
 * here.
 */
export function toCharacteristicValue(
  target: Characteristic,
  input: CharacteristicValue,
): CharacteristicValue {
  const { type, format, minValue = -Infinity, maxValue = Infinity } = target;
  if (format === 'string') return String(input);
  const number = parseNumericValue(target, input);
  const isValid =
    format === 'bool'
      ? number === 0 || number === 1
      : /^(u?int\d*|float)$/.test(format) &&
        number >= minValue &&
        number <= maxValue &&
        (format === 'float' || Number.isInteger(number)) &&
        getValidValues(target)?.includes(number) !== false;
  if (isValid) return format === 'bool' ? number === 1 : number;
  throw new ConductorError('invalid', `${type} cannot be ${JSON.stringify(input)}.`, {
    hint: `It takes: ${formatAcceptedValues(target)}.`,
  });
}

/** Whether the current value equals `expected`, within half of the device's `minStep`. */
export function hasCharacteristicValue(
  { value, minStep = 0 }: Characteristic,
  expected: CharacteristicValue,
): boolean {
  if (typeof expected === 'string' || value === null) return value === expected;
  return Math.abs(Number(value) - Number(expected)) <= minStep / 2;
}

export function getWritableCharacteristic(
  service: HomebridgeService,
  ...types: readonly string[]
): Characteristic {
  const characteristics = service.serviceCharacteristics.filter(({ canWrite }) => canWrite);
  const match = characteristics.find(({ type }) =>
    types.some((requestedType) => requestedType.toLowerCase() === type.toLowerCase()),
  );
  if (match) return match;
  throw new ConductorError('invalid', `${service.serviceName} has no ${types.join(' or ')} to set.`, {
    hint: `homekit_set can set: ${characteristics.map((characteristic) => `${characteristic.type} (${formatAcceptedValues(characteristic)})`).join('; ') || 'nothing'}.`,
  });
}
