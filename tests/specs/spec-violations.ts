import { OpenAPIBackend, type ValidationResult } from 'openapi-backend';
import type { ReceivedRequest } from '../fakes/loopback.ts';
import { readSpec } from './spec-file.ts';

export type Exchange = Pick<ReceivedRequest, 'method' | 'url' | 'headers' | 'body' | 'reply'>;

interface ValidationOptions {
  /** The prefix that the fake's paths add to the spec's paths, such as `/api/v3`. */
  prefix?: string;
  /** Corrects the spec where it is known to differ from the service. */
  patchSpec?(spec: any): void;
}

/** Ajv rejects `nullable` without `type`, and the validator requires an `operationId` on every operation. */
function normalizeSpec(spec: any) {
  const normalized = JSON.parse(JSON.stringify(spec), (_, node) => {
    if (typeof node?.nullable === 'boolean' && !node.type) delete node.nullable;
    return node;
  });
  for (const [path, item] of Object.entries<any>(normalized.paths)) {
    for (const [method, operation] of Object.entries<any>(item)) {
      if (operation.responses) operation.operationId ??= `${method} ${path}`;
    }
  }
  return normalized;
}

function formatErrors({ errors }: ValidationResult) {
  return (errors ?? []).map(
    (error) => `${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`,
  );
}

function validateExchange(api: OpenAPIBackend, { reply, url, headers, ...rest }: Exchange) {
  const [path = '', query] = url.split('?');
  const request = {
    method: rest.method,
    body: rest.body,
    path,
    query,
    headers: headers as Record<string, string>,
  };
  const operation = api.matchOperation(request);
  if (!operation) return ['the spec has no such operation'];
  const requestErrors = formatErrors(api.validateRequest(request, operation)).map(
    (error) => `request ${error}`,
  );
  if (typeof reply !== 'object') return requestErrors;

  const status = reply.status ?? 200;
  const responses: any = operation.responses;
  const declaredResponse = responses[status] ?? responses[`${String(status)[0]}XX`] ?? responses.default;
  // Specs rarely list every error status, so only an undeclared success status is a violation.
  if (!declaredResponse)
    return status < 400 ? [...requestErrors, `the spec has no ${status} reply`] : requestErrors;
  if (!declaredResponse.content?.['application/json']?.schema) return requestErrors;
  const responseBody = JSON.parse(JSON.stringify(reply.json ?? null));
  return [
    ...requestErrors,
    ...formatErrors(api.validateResponse(responseBody, operation, status)).map((error) => `reply ${error}`),
  ];
}

/** Validates requests and responses against an OpenAPI file. Returns `[]` if all conform. */
export async function findSpecViolations(
  file: string,
  exchanges: readonly Exchange[],
  options: ValidationOptions = {},
) {
  if (exchanges.length === 0) return ['no request was made'];
  const spec = readSpec(file);
  options.patchSpec?.(spec);
  const api = await new OpenAPIBackend({
    definition: normalizeSpec(spec),
    apiRoot: options.prefix,
    quick: true,
    ajvOpts: { strict: false, logger: false },
  }).init();
  return exchanges.flatMap((exchange) =>
    validateExchange(api, exchange).map((error) => `${exchange.method} ${exchange.url}: ${error}`),
  );
}
