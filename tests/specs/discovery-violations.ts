import { readSpec } from './spec-file.ts';
import type { Exchange } from './spec-violations.ts';

function listMethods(resource: any): any[] {
  return [
    ...Object.values(resource.methods ?? {}),
    ...Object.values(resource.resources ?? {}).flatMap(listMethods),
  ];
}

const FORMATS: Record<string, RegExp> = {
  date: /^\d{4}-\d\d-\d\d$/,
  'date-time': /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/,
  byte: /^[\w-]*={0,2}$/,
  int64: /^-?\d+$/,
};

function validateValue(spec: any, schema: any, value: any, path: string): string[] {
  if (schema.$ref) return validateValue(spec, spec.schemas[schema.$ref], value, path);
  // In a PATCH body, null clears a field.
  if (value == null || schema.type === 'any') return [];
  const type = Array.isArray(value)
    ? 'array'
    : Number.isInteger(value) && schema.type === 'integer'
      ? 'integer'
      : typeof value;
  if (type !== schema.type) return [`${path} is not of type ${schema.type}`];
  if (type === 'array')
    return value.flatMap((item: unknown) => validateValue(spec, schema.items, item, `${path}[]`));
  if (type === 'object') {
    return Object.entries(value).flatMap(([name, fieldValue]) => {
      const field = schema.properties?.[name] ?? schema.additionalProperties;
      return field ? validateValue(spec, field, fieldValue, `${path}.${name}`) : `${path}.${name} is unknown`;
    });
  }
  if (schema.enum?.includes(value) === false) return [`${path} is not an allowed value`];
  if (value < Number(schema.minimum) || value > Number(schema.maximum)) return [`${path} is out of range`];
  return FORMATS[schema.format]?.test(value) === false ? [`${path} is not a ${schema.format}`] : [];
}

function validateQuery(spec: any, method: any, query: URLSearchParams) {
  // Calendar's Discovery document omits `uploadType`; the others list it.
  const parameters = { uploadType: { type: 'string' }, ...spec.parameters, ...method.parameters };
  const missingNames = Object.keys(parameters).filter(
    (name) => parameters[name].required && parameters[name].location === 'query' && !query.has(name),
  );
  const parameterErrors = [...query].flatMap(([name, text]) => {
    const parameter = parameters[name];
    if (!parameter) return `?${name} is unknown`;
    if (!parameter.repeated && query.getAll(name).length > 1) return `?${name} is repeated`;
    const value = parameter.type !== 'string' && /^(true|false|-?\d+)$/.test(text) ? JSON.parse(text) : text;
    return validateValue(spec, parameter, value, `?${name}`);
  });
  const isKnownField = (field: string) =>
    Object.values<any>(spec.schemas).some((schema) => schema.properties?.[field]);
  const unknownFields = (query.get('fields')?.match(/\w+/g) ?? []).filter((field) => !isKnownField(field));
  return [
    ...missingNames.map((name) => `?${name} is missing`),
    ...parameterErrors,
    ...unknownFields.map((field) => `?fields names ${field}`),
  ];
}

function findMethod(spec: any, httpMethod: string, path: string) {
  const matchesPath = (template = '') =>
    new RegExp(`^${template.replace(/\{[^}]+\}/g, '[^/]+')}$`).test(path);
  return (
    listMethods(spec)
      .filter((method) => method.httpMethod === httpMethod)
      .filter(
        (method) =>
          matchesPath(`/${spec.servicePath}${method.path}`) ||
          matchesPath(method.mediaUpload?.protocols.simple.path),
      )
      // Prefer literal paths: `files/generateIds` also matches `files/{fileId}`.
      .sort((a, b) => a.path.split('{').length - b.path.split('{').length)[0]
  );
}

/** Validates requests and responses against a Google Discovery document. Returns `[]` if all conform. */
export function findDiscoveryViolations(
  file: string,
  exchanges: readonly Exchange[],
  scopes: readonly string[],
) {
  if (exchanges.length === 0) return ['no request was made'];
  const spec = readSpec(file);
  return exchanges.flatMap(({ method: httpMethod, url, body, reply }) => {
    const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
    const method = findMethod(spec, httpMethod, pathname);
    if (!method) return `${httpMethod} ${url}: the document has no such method`;
    const responseBody = typeof reply === 'object' && (reply.status ?? 200) < 400 ? reply.json : undefined;
    const noBodySchema = { type: 'nothing' };
    return [
      ...(method.scopes.some((scope: string) => scopes.includes(scope))
        ? []
        : ['our scopes do not allow it']),
      ...validateQuery(spec, method, searchParams),
      ...validateValue(spec, method.request ?? noBodySchema, body, 'request'),
      ...validateValue(spec, method.response ?? noBodySchema, responseBody, 'reply'),
    ].map((error) => `${httpMethod} ${url}: ${error}`);
  });
}
