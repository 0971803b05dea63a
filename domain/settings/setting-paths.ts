// Setting paths are derived from `settingsSchema`, so there is no second list to maintain.
import { z } from 'zod';
import { settingsSchema } from './settings.ts';

export interface SettingSchema {
  readonly type?: string;
  readonly enum?: readonly unknown[];
  readonly anyOf?: readonly SettingSchema[];
  readonly items?: SettingSchema;
  readonly properties?: Readonly<Record<string, SettingSchema>>;
  readonly additionalProperties?: SettingSchema;
}

const ROOT_SCHEMA = z.toJSONSchema(settingsSchema, { io: 'input' }) as SettingSchema;

function getChildSchema(
  { properties = {}, additionalProperties }: SettingSchema,
  key: string,
): SettingSchema | undefined {
  if (Object.hasOwn(properties, key)) return properties[key];
  return additionalProperties?.type ? additionalProperties : undefined;
}

/** Returns `undefined` if `settingsSchema` does not define `path`. */
export function getSettingSchema(path: string): SettingSchema | undefined {
  return path
    .split('.')
    .reduce<SettingSchema | undefined>((schema, key) => schema && getChildSchema(schema, key), ROOT_SCHEMA);
}

export function listSettingPaths({ properties = {} }: SettingSchema = ROOT_SCHEMA): string[] {
  return Object.entries(properties).flatMap(([key, schema]) =>
    schema.properties ? listSettingPaths(schema).map((path) => `${key}.${path}`) : [key],
  );
}

/** Returns the paths in `value`, a parsed config.json, that `schema` does not define. */
export function findUnknownSettingPaths(value: unknown, schema: SettingSchema = ROOT_SCHEMA): string[] {
  if (!schema.properties) return [];
  return Object.entries(Object(value)).flatMap(([key, childValue]) => {
    const childSchema = getChildSchema(schema, key);
    return childSchema
      ? findUnknownSettingPaths(childValue, childSchema).map((path) => `${key}.${path}`)
      : [key];
  });
}
