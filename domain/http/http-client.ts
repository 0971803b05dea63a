import { z } from 'zod';
import { ConductorError } from '../errors.ts';

export interface HttpRequestOptions {
  readonly method?: string;
  /** Entries whose value is `undefined` are omitted. */
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly json?: unknown;
  readonly body?: string | URLSearchParams;
  readonly redirect?: 'follow' | 'manual';
  /** Parses a service-specific error body. If it returns `undefined`, the HTTP status sets the error code. */
  readonly parseErrorResponse?: (response: Response) => Promise<ConductorError | undefined>;
}

/** HTTP client with a timeout and a response size limit. Never retries, and throws `ConductorError`. */
export interface HttpClient {
  /** For third-party client libraries. Like the global `fetch`, it does not throw on an error status. */
  readonly fetch: typeof fetch;
  /** Throws on an error status. */
  request(url: string, options?: HttpRequestOptions): Promise<Response>;
  /** Throws on an error status, or if the body does not match `schema`. */
  json<T>(url: string, schema: z.ZodType<T>, options?: HttpRequestOptions): Promise<T>;
}

/** Template tag for URLs. The first value is `baseUrl`; each later one is encoded as one path segment. */
export function buildUrl(
  literals: TemplateStringsArray,
  baseUrl: string,
  ...segments: readonly (string | number)[]
): string {
  return String.raw({ raw: literals }, baseUrl.replace(/\/+$/, ''), ...segments.map(encodePathSegment));
}

function encodePathSegment(value: string | number): string {
  // URL parsers resolve dot segments even when they are percent-encoded.
  if (/^\.{0,2}$/.test(String(value)))
    throw new ConductorError('invalid', `"${value}" is not a valid name or id.`);
  return encodeURIComponent(value);
}

interface JsonFetchInit {
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: unknown;
}

const bodySchema = z.string().optional();

/** Creates a `fetch` for a third-party JSON client. It throws a `ConductorError` on an error status. */
export function createJsonFetch(
  http: HttpClient,
  parseErrorResponse: HttpRequestOptions['parseErrorResponse'],
): (url: string, request?: JsonFetchInit) => Promise<Response> {
  return async (url, { method = 'GET', headers, body } = {}) => {
    const response = await http.request(url, {
      method,
      headers,
      body: bodySchema.parse(body),
      parseErrorResponse,
    });
    const responseText = method === 'GET' ? '' : await response.clone().text();
    try {
      JSON.parse(responseText || 'null');
    } catch (cause) {
      // The service accepted the request, so a write's outcome is unknown rather than failed.
      throw new ConductorError('outcome-unknown', `${new URL(url).host} sent a reply that is not JSON.`, {
        cause,
      });
    }
    return response;
  };
}
