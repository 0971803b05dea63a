import type { Client } from '@notionhq/client';
import { z } from 'zod';
import { ConductorError, httpStatusToErrorCode, parseRetryAfter } from '../../domain/errors.ts';
import { createJsonFetch } from '../../domain/http/http-client.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';

const HTTP_STATUS_OVERLOADED = 529;

const HINTS_BY_STATUS: Readonly<Record<number, string>> = {
  401: 'Run `conductor plugins enable notion` with a new token.',
  403: "Check the integration's capabilities in Notion.",
  404: 'If it exists, share it with the integration: in Notion, open its menu and choose Connections.',
};

async function parseErrorResponse(response: Response): Promise<ConductorError | undefined> {
  const { status, headers } = response;
  const body = z.object({ message: z.string() }).safeParse(await response.json().catch(() => undefined)).data;
  if (!body) return undefined;
  return new ConductorError(
    status === HTTP_STATUS_OVERLOADED ? 'rate-limited' : httpStatusToErrorCode(status),
    `Notion answered ${status}: ${body.message}`,
    {
      hint: HINTS_BY_STATUS[status],
      retryAfterMs: parseRetryAfter(headers.get('retry-after')),
    },
  );
}

export async function createNotionClient(context: PluginContext): Promise<Client> {
  const { Client } = await import('@notionhq/client');
  return new Client({
    auth: await context.getSetting('token'),
    baseUrl: (await context.getSetting('apiUrl')).replace(/\/+$/, ''),
    notionVersion: '2026-03-11',
    fetch: createJsonFetch(context.http, parseErrorResponse),
    retry: false,
    logger: () => {},
  });
}
