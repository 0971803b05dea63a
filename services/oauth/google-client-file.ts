import { statSync } from 'node:fs';
import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { parseConfigText, readConfigText } from '../../infrastructure/config/config-file.ts';
import type { OAuthClient } from './oauth-client.ts';

const MAX_FILE_BYTES = 100_000;
const CREATE_CLIENT_HINT =
  'In the Google Cloud console, create an OAuth client of type "Desktop app" and download its JSON.';

const desktopClientSchema = z.object({
  installed: z.object({ client_id: z.string().trim().min(1), client_secret: z.string().trim().min(1) }),
});

/**
 * Reads an OAuth client file downloaded from the Google Cloud console. The endpoint URLs in it are ignored.
 */
export function readGoogleClientFile(file: string): OAuthClient {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory()) throw new ConductorError('not-found', `There is no file ${file}.`);
  const json = stats.size > MAX_FILE_BYTES ? {} : parseConfigText(readConfigText(file), file);
  const client = desktopClientSchema.safeParse(json).data?.installed;
  if (client) return { id: client.client_id, secret: client.client_secret };
  if (json.web)
    throw new ConductorError('invalid', `${file} is for a web application.`, { hint: CREATE_CLIENT_HINT });
  if (json.type === 'service_account')
    throw new ConductorError('invalid', `${file} is a service account key.`, { hint: CREATE_CLIENT_HINT });
  throw new ConductorError('invalid', `${file} holds no OAuth client id and secret.`, {
    hint: CREATE_CLIENT_HINT,
  });
}
