import { z } from 'zod';
import {
  ConductorError,
  type ErrorCode,
  httpStatusToErrorCode,
  parseRetryAfter,
} from '../../../domain/errors.ts';
import type { ModelEndpoint } from './adapter.ts';
import { VENDORS } from './vendors.ts';

/** A provider's error: an HTTP response, or a stream event, which has no `status`. */
export interface ProviderErrorResponse {
  readonly status?: number;
  readonly body: unknown;
  readonly headers?: Headers;
}

const QUOTA_PATTERN =
  /insufficient[_ ](quota|credits?|balance|funds)|credit balance|spend_limit|billing_(error|hard_limit)|usage limits?|per[_ -]?day|(daily|weekly|monthly) (\w+ )?(quota|limit)/i;
const CONTEXT_OVERFLOW_PATTERN =
  /context[_ ](length|window|size)|(prompt|input) is too long|input token count.*exceeds|request[_ ]too[_ ]large|maximum prompt length/i;
const INVALID_KEY_PATTERN =
  /api[_ ]key[_ ](not valid|invalid|expired)|invalid[_ ]api[_ ]key|authentication_error/i;
const MODEL_NOT_FOUND_PATTERN =
  /model_not_found|not a valid model|\bmodel\b.{0,80}(not found|not exist|decommissioned|retired)/i;
const TOOLS_UNSUPPORTED_PATTERN = /not support tool|support tool use|enable-auto-tool-choice/i;

const IMAGES_UNSUPPORTED_PATTERN =
  /required for image input|support (image|vision|multimodal)|image input is not supported/i;

const errorDetailSchema = z.object({
  message: z.string(),
  code: z.unknown().optional(),
  metadata: z.object({ raw: z.string() }).optional().catch(undefined),
});
/** Vendors nest the same few fields in different ways. */
const errorBodySchema: z.ZodType<z.infer<typeof errorDetailSchema>> = z.union([
  z.object({ error: z.lazy(() => errorBodySchema) }).transform(({ error }) => error),
  z.tuple([z.lazy(() => errorBodySchema)]).transform(([first]) => first),
  z.string().transform((message) => ({ message })),
  errorDetailSchema,
]);

/** Maps a provider's error to a `ConductorError`, using both its status and its body. */
export function classifyProviderError(
  endpoint: ModelEndpoint,
  response: ProviderErrorResponse,
): ConductorError {
  const { label, defaultModel } = VENDORS[endpoint.provider];
  const bodyText = JSON.stringify(response.body) ?? '';
  const { message = bodyText, code, metadata } = errorBodySchema.safeParse(response.body).data ?? {};
  const status = response.status ?? (typeof code === 'number' ? code : inferStreamErrorStatus(bodyText));
  const providerMessage = `${message} ${metadata?.raw ?? ''}`.replace(/\s+/g, ' ').trim().slice(0, 300);
  const createError = (kind: ErrorCode, description: string, hint?: string): ConductorError =>
    new ConductorError(
      kind,
      `${label} ${description} (${response.status ?? 'in its stream'}: ${providerMessage}).`,
      {
        hint,
        retryAfterMs: parseRetryDelayMs(response.headers, bodyText),
      },
    );

  if (status === 401 || INVALID_KEY_PATTERN.test(bodyText)) {
    return createError(
      'configuration',
      'did not accept the key',
      'Run `conductor ai setup` to enter another.',
    );
  }
  if (status === 402 || QUOTA_PATTERN.test(bodyText)) {
    return createError('quota', 'has no credit or allowance left', 'Add some, or run `conductor ai switch`.');
  }
  if (status === 413 || CONTEXT_OVERFLOW_PATTERN.test(bodyText))
    return createError('context-overflow', 'found the request too long');
  if (IMAGES_UNSUPPORTED_PATTERN.test(bodyText))
    return createError('invalid', `cannot read images with ${endpoint.model}`);
  if (TOOLS_UNSUPPORTED_PATTERN.test(bodyText)) {
    return createError(
      'configuration',
      `cannot use tools with ${endpoint.model}`,
      'Choose another with `conductor ai switch`.',
    );
  }
  if (status === 404 || status === 410 || MODEL_NOT_FOUND_PATTERN.test(bodyText)) {
    return /model|endpoints found/i.test(bodyText)
      ? createError(
          'configuration',
          `does not offer ${endpoint.model}`,
          formatModelReplacementHint(endpoint, defaultModel),
        )
      : createError(
          'configuration',
          `has no API at ${endpoint.baseUrl}`,
          'Correct the address with `conductor ai setup`.',
        );
  }
  if (status === 403 && !/moderation|flagged/i.test(bodyText)) {
    return createError('configuration', 'denied access', `Check that the account may use ${endpoint.model}.`);
  }
  const kind = httpStatusToErrorCode(status);
  if (kind === 'rate-limited') return createError(kind, 'is limiting requests');
  return kind === 'outcome-unknown'
    ? createError(kind, 'is failing')
    : createError('invalid', 'rejected the request');
}

function inferStreamErrorStatus(body: string): number {
  if (/rate_limit|RESOURCE_EXHAUSTED/.test(body)) return 429;
  return /invalid_(request|prompt|image)/.test(body) ? 400 : 500;
}

function formatModelReplacementHint(
  { provider, model }: ModelEndpoint,
  defaultModel: string | undefined,
): string {
  if (provider === 'ollama')
    return `Run \`ollama pull ${model}\`, or choose another with \`conductor ai switch\`.`;
  return defaultModel && defaultModel !== model
    ? `It may be retired: run \`conductor ai switch ${provider} ${defaultModel}\`.`
    : 'Choose one from the current list with `conductor ai switch`.';
}

function parseRetryDelayMs(headers: Headers | undefined, body: string): number | undefined {
  const retryAfterMs = Number(headers?.get('retry-after-ms'));
  if (retryAfterMs > 0) return retryAfterMs;
  return parseRetryAfter(headers?.get('retry-after') ?? /"retryDelay":"([\d.]+)s"/.exec(body)?.[1]);
}
