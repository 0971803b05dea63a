import type { JsonSchema } from '../../../domain/tools/tool.ts';

type Schema = Record<string, unknown>;

/** The keywords of Gemini's legacy schema type. Gateways convert to that type, which rejects all others. */
const RESTRICTED_KEYWORDS = new Set(
  'anyOf default description enum items maxItems maxLength maximum minItems minLength minimum nullable pattern properties required title type'.split(
    ' ',
  ),
);
/** Recursive `$ref`s are inlined to this depth. */
const MAX_REF_DEPTH = 3;

const isSchema = (value: unknown): value is Schema =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const toSchema = (value: unknown): Schema => (isSchema(value) ? value : {});
const toArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function mapValues(value: unknown, transform: (schema: unknown) => Schema): Schema {
  return Object.fromEntries(
    Object.entries(toSchema(value)).map(([name, schema]) => [name, transform(schema)]),
  );
}

/**
 * Rewrites a tool's schema so that the vendor accepts it, since one invalid schema fails the whole request.
 * The result only guides the model: arguments are still validated against the original.
 */
export function adaptSchema(root: JsonSchema, restricted: boolean): JsonSchema {
  function resolveRef(value: unknown, depth: number): Schema {
    const { $ref, ...rest } = toSchema(value);
    if (typeof $ref !== 'string' || !$ref.startsWith('#') || depth >= MAX_REF_DEPTH) return rest;
    const target = $ref
      .split('/')
      .slice(1)
      .reduce<unknown>((parent, key) => toSchema(parent)[key], root);
    return { ...resolveRef(target, depth + 1), ...rest };
  }

  function adaptNode(value: unknown, depth: number): Schema {
    const schema = restricted ? resolveRef(value, depth) : { ...toSchema(value) };
    const adaptChild = (childSchema: unknown): Schema =>
      adaptNode(childSchema, depth + (toSchema(value).$ref ? 1 : 0));
    for (const key of ['properties', ...(restricted ? [] : ['$defs', 'definitions'])]) {
      if (key in schema) schema[key] = mapValues(schema[key], adaptChild);
    }
    for (const key of ['anyOf', 'oneOf', 'allOf'])
      if (key in schema) schema[key] = toArray(schema[key]).map(adaptChild);
    if ([schema.type].flat().includes('array')) schema.items = adaptChild(schema.items);
    else delete schema.items;
    if (!Array.isArray(schema.required)) delete schema.required;
    return restricted ? restrictSchema(schema) : schema;
  }

  // The root must be one plain object, so its alternatives are merged into it.
  const { anyOf, oneOf, allOf, $schema: _, ...rootSchema } = resolveRef(root, 0);
  const resolveBranches = (list: unknown): Schema[] => toArray(list).map((branch) => resolveRef(branch, 0));
  const mergedSchemas = [anyOf, oneOf, allOf].flatMap(resolveBranches).concat(rootSchema);
  const propertyVariants = Object.entries(
    mergedSchemas.reduce<Record<string, unknown[]>>(collectProperties, Object.create(null)),
  );
  const properties = Object.fromEntries(
    propertyVariants.map(([name, variants]) => [
      name,
      variants.length > 1 ? { anyOf: variants } : variants[0],
    ]),
  );
  const required = [
    ...new Set([rootSchema, ...resolveBranches(allOf)].flatMap((schema) => toArray(schema.required))),
  ];
  return adaptNode(
    { ...rootSchema, type: 'object', properties, required: required.length > 0 ? required : undefined },
    0,
  );
}

function collectProperties(
  variantsByName: Record<string, unknown[]>,
  { properties }: Schema,
): Record<string, unknown[]> {
  for (const [name, variant] of Object.entries(toSchema(properties)))
    variantsByName[name] = [...(variantsByName[name] ?? []), variant];
  return variantsByName;
}

function restrictSchema({ oneOf, allOf, ...rest }: Schema): Schema {
  const schema: Schema = Object.assign({}, ...toArray(allOf), oneOf && { anyOf: oneOf }, rest);
  const values = 'const' in schema ? [schema.const] : toArray(schema.enum);
  const types = [schema.type ?? []].flat();
  if (types.includes('null')) schema.nullable = true;
  schema.type =
    types.find((type) => type !== 'null') ?? (schema.anyOf ? undefined : inferType(schema, values[0]));
  schema.enum = values.length > 0 && values.every((value) => typeof value === 'string') ? values : undefined;
  schema.required &&= toArray(schema.required).filter((name) =>
    Object.hasOwn(toSchema(schema.properties), String(name)),
  );
  return Object.fromEntries(
    Object.entries(schema).filter(([key, value]) => RESTRICTED_KEYWORDS.has(key) && value !== undefined),
  );
}

function inferType({ properties }: Schema, example: unknown): string {
  if (properties) return 'object';
  return typeof example === 'number' || typeof example === 'boolean' ? typeof example : 'string';
}
