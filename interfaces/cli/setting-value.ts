import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import type { SettingSchema } from '../../domain/settings/setting-paths.ts';

const GROUPED_NUMBER_PATTERN = /^[1-9]\d{0,2}([,_ ]\d{3})+$/;
const NUMBER_PATTERN = /^-?\d*\.?\d+(e\d+)?$/i;

/** Parses shell `input` according to `schema`. Without a schema, parses JSON and falls back to a string. */
export function parseSettingValue(path: string, input: string, schema: SettingSchema | undefined): unknown {
  // cmd.exe does not strip single quotes.
  const text = input.trim().replace(/^(["'])([^"']*)\1$/, '$2');
  const variants = schema?.anyOf ?? (schema ? [schema] : []);
  const acceptsType = (...types: string[]): boolean => variants.some(({ type = '' }) => types.includes(type));
  const throwInvalidValue = (expected: string): never => {
    throw new ConductorError('invalid', `${path} takes ${expected}, not "${text}".`);
  };

  if (acceptsType('null') && /^(null|none|off|unlimited)$/i.test(text)) return null;
  if (acceptsType('string')) return schema?.enum ? text.toLowerCase() : text;
  if (acceptsType('boolean'))
    return z.stringbool().safeParse(text).data ?? throwInvalidValue('true or false');
  if (acceptsType('integer', 'number')) {
    const digits = GROUPED_NUMBER_PATTERN.test(text) ? text.replace(/\D/g, '') : text;
    return NUMBER_PATTERN.test(digits) ? Number(digits) : throwInvalidValue('a number such as 30 or 2.5');
  }
  const json = parseJson(text);
  if (schema?.items?.type === 'string' && !Array.isArray(json)) {
    const items = text.replace(/^\[(.*)\]$/, '$1').split(',');
    return items.map((item) => parseSettingValue(path, item, schema.items)).filter(Boolean);
  }
  if (json !== undefined) return json;
  return acceptsType('array', 'object') ? throwInvalidValue('JSON') : text;
}

function parseJson(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    // Reject numbers that do not round-trip, such as long ids that would lose precision.
    return typeof value === 'number' && String(value) !== text ? undefined : value;
  } catch {
    return undefined;
  }
}
