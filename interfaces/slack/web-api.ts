import {
  type Logger,
  LogLevel,
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebClient,
  type WebClientOptions,
} from '@slack/web-api';
import { z } from 'zod';
import {
  ConductorError,
  type ErrorCode,
  httpStatusToErrorCode,
  toConductorError,
} from '../../domain/errors.ts';
import { createHttpClient } from '../../infrastructure/http/client.ts';

export interface SlackWebApi {
  /** Calls `method` once, without retries. */
  call<T>(method: string, args: object, responseSchema: z.ZodType<T>, signal: AbortSignal): Promise<T>;
  /** Maps a user ID to its direct message channel. Returns a channel ID unchanged. */
  resolveChannelId(id: string, signal: AbortSignal): Promise<string>;
  downloadFile(url: string, signal: AbortSignal): Promise<Uint8Array>;
  getClientOptions(signal: AbortSignal): WebClientOptions;
}

const noop = (): void => {};

/** Slack's libraries log message text to the console by default. They also throw the errors that they log. */
export const silentLogger: Logger = {
  debug: noop,
  info: noop,
  warn: noop,
  error: noop,
  setLevel: noop,
  setName: noop,
  getLevel: () => LogLevel.ERROR,
};

const ERROR_MAPPINGS: readonly (readonly [RegExp, ErrorCode, string?])[] = [
  [
    /_auth$|^not_authed|^token_|token_type$|^account_inactive/,
    'configuration',
    'Run `conductor slack setup`.',
  ],
  [
    /^missing_scope/,
    'configuration',
    'Give the app the manifest that `conductor slack setup` prints, and reinstall it.',
  ],
  [/^not_in_channel/, 'denied', 'Invite the app to that channel.'],
  [/_not_found$/, 'not-found'],
  [/^rate_?limited/, 'rate-limited'],
  [/^(internal_error|fatal_error|request_timeout|service_unavailable)$/, 'outcome-unknown'],
];

export function createSlackWebApi(token: string, slackApiUrl = 'https://slack.com/api/'): SlackWebApi {
  const channelIdsByUser = new Map<string, string>();

  /** Disables retries: by default the client retries for 30 minutes, which can post duplicates. */
  function getClientOptions(signal: AbortSignal): WebClientOptions {
    const { fetch } = createHttpClient(signal);
    return {
      slackApiUrl,
      fetch,
      logger: silentLogger,
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
    };
  }

  const call: SlackWebApi['call'] = async (method, args, responseSchema, signal) => {
    try {
      return responseSchema.parse(
        await new WebClient(token, getClientOptions(signal)).apiCall(method, { ...args }),
      );
    } catch (error) {
      throw classifySlackError(error);
    }
  };

  async function resolveChannelId(id: string, signal: AbortSignal): Promise<string> {
    const channelId = /^[UW]/.test(id) ? channelIdsByUser.get(id) : id;
    if (channelId) return channelId;
    const responseSchema = z.object({ channel: z.object({ id: z.string() }) });
    const { channel } = await call('conversations.open', { users: id }, responseSchema, signal);
    channelIdsByUser.set(id, channel.id);
    return channel.id;
  }

  async function downloadFile(url: string, signal: AbortSignal): Promise<Uint8Array> {
    const { origin } = new URL(url);
    // The URL of an external file is untrusted, and the token must be sent only to Slack.
    if (origin !== new URL(slackApiUrl).origin && origin !== 'https://files.slack.com') {
      throw new ConductorError('invalid', 'It is kept outside Slack.', { hint: 'Upload the file itself.' });
    }
    const response = await createHttpClient(signal).request(url, {
      headers: { authorization: `Bearer ${token}` },
    });
    return new Uint8Array(await response.arrayBuffer());
  }

  return { call, resolveChannelId, downloadFile, getClientOptions };
}

export function classifySlackError(error: unknown): ConductorError {
  if (error instanceof WebAPIRateLimitedError) {
    return new ConductorError('rate-limited', 'Slack asked for a pause.', {
      retryAfterMs: error.retryAfter * 1000,
    });
  }
  if (error instanceof WebAPIHTTPError) {
    return new ConductorError(httpStatusToErrorCode(error.statusCode), `Slack answered ${error.statusCode}.`);
  }
  // For a non-JSON response the client throws the same error type, with the body as the error code.
  if (error instanceof WebAPIPlatformError && /^\w+$/.test(error.data.error)) {
    const [, code = 'invalid', hint] =
      ERROR_MAPPINGS.find(([pattern]) => pattern.test(error.data.error)) ?? [];
    return new ConductorError(code, `Slack answered ${error.data.error}.`, { hint });
  }
  const conductorError = toConductorError(error);
  if (conductorError.code !== 'failed') return conductorError;
  return new ConductorError('outcome-unknown', 'Slack gave no usable answer.', { cause: error });
}
