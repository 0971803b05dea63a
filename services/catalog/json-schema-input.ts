import type { Ajv, ErrorObject, Options, ValidateFunction } from 'ajv';
import { z } from 'zod';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import type { JsonSchema } from '../../domain/tools/tool.ts';

const AJV_OPTIONS: Options = {
  strict: false,
  allErrors: true,
  useDefaults: true,
  validateFormats: false,
  addUsedSchema: false,
  // The `u` flag rejects common patterns such as `[\w-.]` but is required for `\p{L}`, so it is set per
  // pattern.
  code: { regExp: Object.assign((source: string) => compilePattern(source), { code: 'compilePattern' }) },
};
const MAX_REPORTED_ISSUES = 10;

function compilePattern(source: string): RegExp {
  return new RegExp(source, /\\[pP]\{/.test(source) ? 'u' : '');
}

type SchemaCompiler = Pick<Ajv, 'compile' | 'removeSchema' | 'validateSchema'>;

let draft7: Promise<SchemaCompiler> | undefined;
let draft2020: Promise<SchemaCompiler> | undefined;

/**
 * Converts a tool's JSON Schema to the Zod parser that the tool executor uses. Throws if `inputSchema` is
 * invalid. Compilation takes milliseconds per tool, so `lazy` defers it, and any compilation error, to the
 * first call.
 */
export async function createInputParser(
  toolName: string,
  inputSchema: unknown,
  { lazy = false } = {},
): Promise<z.ZodType> {
  const { $schema, ...schema } = (inputSchema ?? {}) as JsonSchema;
  if (schema.type !== 'object') {
    throw new ConductorError('invalid', `The inputSchema of ${toolName} must have type "object".`);
  }
  const ajv = await (String($schema).includes('2020')
    ? (draft2020 ??= import('ajv/dist/2020.js').then(({ Ajv2020 }) => new Ajv2020(AJV_OPTIONS)))
    : (draft7 ??= import('ajv').then(({ Ajv }) => new Ajv(AJV_OPTIONS))));
  const schemaCopy: object = JSON.parse(JSON.stringify(schema));
  const compileValidator = (): ValidateFunction =>
    wrapSchemaErrors(toolName, () => {
      const compiled = ajv.compile(schemaCopy);
      ajv.removeSchema(schemaCopy);
      return compiled;
    });
  if (lazy) wrapSchemaErrors(toolName, () => ajv.validateSchema(schemaCopy, true) === true);
  let validate = lazy ? undefined : compileValidator();
  return z.unknown().transform((rawInput, context) => {
    validate ??= compileValidator();
    // Ajv mutates its input to apply defaults.
    const input = structuredClone(rawInput);
    if (validate(input)) return input;
    for (const error of validate.errors?.slice(0, MAX_REPORTED_ISSUES) ?? []) {
      context.addIssue({
        code: 'custom',
        message: formatValidationError(error),
        path: error.instancePath.split('/').slice(1),
      });
    }
    return z.NEVER;
  });
}

function wrapSchemaErrors<T>(toolName: string, callback: () => T): T {
  try {
    return callback();
  } catch (error) {
    const [cause] = toConductorError(error).message.replace('schema is invalid: data/', '').split(', data/');
    throw new ConductorError('invalid', `The inputSchema of ${toolName} is broken: ${cause}.`);
  }
}

function formatValidationError({ message = 'is not valid', params }: ErrorObject): string {
  const detail = params.allowedValues ?? params.additionalProperty;
  return detail === undefined ? message : `${message}: ${JSON.stringify(detail)}`;
}
