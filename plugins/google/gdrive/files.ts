import type { drive_v3 } from 'googleapis/build/src/apis/drive/index.js';
import { z } from 'zod';
import type { OAuthTokenProvider } from '../../../domain/tools/oauth.ts';
import type { PluginContext } from '../../../domain/tools/tool.ts';
import {
  createClientOptions,
  fetchPages,
  type GoogleClientOptions,
  type GooglePage,
  googleIdField,
  parseGoogleResponse,
} from '../api.ts';

export const GOOGLE_APPS_MIME_PREFIX = 'application/vnd.google-apps.';
export const FOLDER_MIME_TYPE = `${GOOGLE_APPS_MIME_PREFIX}folder`;

export interface DriveClient {
  readonly api: drive_v3.Drive;
  readonly options: GoogleClientOptions;
}

export async function createDriveClient(
  tokenProvider: OAuthTokenProvider,
  context: PluginContext,
): Promise<DriveClient> {
  const { drive } = await import('googleapis/build/src/apis/drive/index.js');
  const options = await createClientOptions(tokenProvider, context);
  return { api: drive({ version: 'v3', ...options }), options };
}

/** Accepts a file id or a Drive URL. */
export const fileIdField = z
  .string()
  .transform((text) => /(?:\/d\/|\/folders\/|[?&]id=)([\w-]+)/.exec(text)?.[1] ?? text)
  .pipe(googleIdField);

const optionalString = z.string().optional();

export const fileSchema = z.object({
  id: z.string(),
  name: z.string(),
  mimeType: z.string(),
  modifiedTime: optionalString,
  size: z.coerce.number().optional(),
  webViewLink: optionalString,
  description: optionalString,
  parents: z.array(z.string()).optional(),
  owners: z.array(z.object({ emailAddress: optionalString })).optional(),
  shared: z.boolean().optional(),
  trashed: z.boolean().optional(),
  driveId: optionalString,
  shortcutDetails: z.object({ targetId: z.string() }).optional(),
});

export type DriveFile = z.infer<typeof fileSchema>;

/** Without `supportsAllDrives`, a request for a file in a shared drive returns 404. */
export const FILE_REQUEST_PARAMS = { fields: Object.keys(fileSchema.shape).join(), supportsAllDrives: true };

export function getFile({ api }: DriveClient, id: string): Promise<DriveFile> {
  return parseGoogleResponse(fileSchema, api.files.get({ ...FILE_REQUEST_PARAMS, fileId: id }));
}

/** Google does not set `shared` within a shared drive. */
export function isShared(file: DriveFile): boolean {
  return Boolean(file.shared || file.driveId);
}

/** Formats `value` as a string literal of Drive's query language. */
export function quoteQueryValue(value: string): string {
  return `'${value.replace(/['\\]/g, '\\$&')}'`;
}

const fileListSchema = z.object({
  files: z.array(fileSchema).default([]),
  nextPageToken: optionalString,
  incompleteSearch: z.boolean().optional(),
});

export async function findFiles(
  { api }: DriveClient,
  query: Pick<drive_v3.Params$Resource$Files$List, 'q' | 'orderBy' | 'pageSize' | 'pageToken'>,
): Promise<GooglePage<DriveFile> & { incomplete: boolean }> {
  const allDrivesParams = { corpora: 'allDrives', includeItemsFromAllDrives: true, supportsAllDrives: true };
  const fields = `nextPageToken,incompleteSearch,files(${FILE_REQUEST_PARAMS.fields})`;
  let incomplete = false;
  const page = await fetchPages(1, query.pageToken, async (pageToken) => {
    const response = await parseGoogleResponse(
      fileListSchema,
      api.files.list({ ...query, ...allDrivesParams, fields, pageToken }),
    );
    incomplete ||= Boolean(response.incompleteSearch);
    return { items: response.files, nextPageToken: response.nextPageToken };
  });
  return { ...page, incomplete };
}
