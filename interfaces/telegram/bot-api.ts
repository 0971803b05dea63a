import { Telegram, TelegramError } from 'telegraf';
import { ConductorError, httpStatusToErrorCode, toConductorError } from '../../domain/errors.ts';
import { createHttpClient } from '../../infrastructure/http/client.ts';

const REQUEST_TIMEOUT_MS = 40_000;

export interface TelegramBotApi {
  /** Calls a method once, without retries. Its errors contain neither the token nor the message text. */
  readonly call: CallBotMethod;
  downloadFile(fileId: string, signal: AbortSignal): Promise<Uint8Array>;
}

type CallBotMethod = <Method extends Parameters<Telegram['callApi']>[0]>(
  method: Method,
  payload: Parameters<typeof Telegram.prototype.callApi<Method>>[1],
  signal: AbortSignal,
) => ReturnType<typeof Telegram.prototype.callApi<Method>>;

export function createTelegramBotApi(token: string, baseUrl = 'https://api.telegram.org'): TelegramBotApi {
  // Without a trailing slash, URL resolution would drop the last path segment of `baseUrl`.
  const apiRoot = baseUrl.replace(/\/*$/, '/');
  const telegram = new Telegram(token, { apiRoot });

  function throwRedactedError(error: unknown): never {
    const { code, message, hint, retryAfterMs } = classifyTelegramError(error);
    throw new ConductorError(code, `Telegram: ${message.replaceAll(token, '[secret]')}`, {
      hint,
      retryAfterMs,
    });
  }

  const call: CallBotMethod = (method, payload, signal) => {
    const combinedSignal = AbortSignal.any([signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]);
    // Telegraf's types expect an `AbortSignal` polyfill.
    return telegram.callApi(method, payload, { signal: combinedSignal as never }).catch(throwRedactedError);
  };

  async function downloadFile(fileId: string, signal: AbortSignal): Promise<Uint8Array> {
    const file = await call('getFile', { file_id: fileId }, signal);
    const url = `${apiRoot}file/bot${token}/${file.file_path}`;
    const response = await createHttpClient(signal).request(url).catch(throwRedactedError);
    return new Uint8Array(await response.arrayBuffer());
  }

  return { call, downloadFile };
}

function classifyTelegramError(error: unknown): ConductorError {
  if (!(error instanceof TelegramError)) {
    const conductorError = toConductorError(error);
    // Unless the error proves that nothing was sent, Telegram may have processed the request.
    return conductorError.code === 'failed'
      ? new ConductorError('outcome-unknown', conductorError.message)
      : conductorError;
  }
  const { code, description, parameters } = error;
  if (code === 401 || code === 404) {
    return new ConductorError('configuration', 'The bot token was refused.', {
      hint: 'Run `conductor telegram setup`.',
    });
  }
  if (code === 409) {
    const hint = description.includes('webhook')
      ? 'Run `conductor telegram setup`, which removes the webhook.'
      : 'Stop the other program that uses this bot token.';
    return new ConductorError('failed', `${description}.`, { hint });
  }
  if (description.endsWith('not found')) return new ConductorError('not-found', `${description}.`);
  const retryAfterMs = parameters?.retry_after && parameters.retry_after * 1000;
  return new ConductorError(httpStatusToErrorCode(code), `${description}.`, { retryAfterMs });
}
