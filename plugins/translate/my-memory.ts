import { z } from 'zod';
import { ConductorError, httpStatusToErrorCode } from '../../domain/errors.ts';
import { buildUrl } from '../../domain/http/http-client.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';

export const MY_MEMORY_MAX_BYTES = 500;

// An error can arrive with status 200 and its message in `translatedText`.
const responseSchema = z.object({
  responseStatus: z.coerce.number(),
  responseData: z.object({ translatedText: z.string().nullable(), detectedLanguage: z.string().nullish() }),
});

/** Translates with the free MyMemory service, which detects the language if `from` is left out. */
export async function translateWithMyMemory(
  text: string,
  from: string | undefined,
  to: string,
  context: PluginContext,
): Promise<{ translation: string; from: string | undefined }> {
  const { responseStatus, responseData } = await context.http.json(
    buildUrl`${await context.getSetting('apiUrl')}/get`,
    responseSchema,
    {
      query: {
        q: text,
        langpair: `${from ?? 'autodetect'}|${to}`,
        de: await context.getOptionalSetting('email'),
      },
    },
  );
  const { translatedText, detectedLanguage } = responseData;
  if (responseStatus === 200 && translatedText)
    return { translation: translatedText, from: from ?? detectedLanguage ?? undefined };
  const errorCode = responseStatus === 429 ? 'quota' : httpStatusToErrorCode(responseStatus);
  throw new ConductorError(errorCode, `MyMemory gave no translation: ${translatedText || responseStatus}`);
}
