import { z } from 'zod';
import type { OAuthTokenProvider } from '../../../domain/tools/oauth.ts';
import { defineTool, type Tool, type ToolContext } from '../../../domain/tools/tool.ts';
import { formatEpochAsIso } from '../iso-time.ts';
import { getTextExcerpt } from '../text.ts';
import { readFileContent } from './content.ts';
import {
  createDriveClient,
  type DriveFile,
  fileIdField,
  findFiles,
  GOOGLE_APPS_MIME_PREFIX,
  getFile,
  isShared,
  quoteQueryValue,
} from './files.ts';

const paginationFields = {
  maxResults: z.int().min(1).max(100).default(20),
  pageToken: z.string().optional(),
};

async function summarizeFile(file: DriveFile, { caller }: ToolContext): Promise<object> {
  return {
    id: file.id,
    name: file.name,
    type: file.mimeType.replace(GOOGLE_APPS_MIME_PREFIX, ''),
    modified: file.modifiedTime && (await formatEpochAsIso(Date.parse(file.modifiedTime), caller.timezone)),
    bytes: file.size,
    link: file.webViewLink,
  };
}

export function createDriveReadTools(tokenProvider: OAuthTokenProvider): Tool[] {
  async function listFiles(
    context: ToolContext,
    terms: string[],
    query: Parameters<typeof findFiles>[1],
  ): Promise<object> {
    const q = [...terms, 'trashed = false'].join(' and ');
    const { items, nextPageToken, incomplete } = await findFiles(
      await createDriveClient(tokenProvider, context),
      {
        ...query,
        q,
      },
    );
    return {
      items: await Promise.all(items.map((file) => summarizeFile(file, context))),
      nextPageToken,
      note: incomplete ? 'Google did not search every shared drive, so files may be missing.' : undefined,
    };
  }

  return [
    defineTool({
      name: 'gdrive_list',
      description: 'List a Drive folder ("root" is the top), or else the most recent files.',
      input: z.object({
        folderId: fileIdField.optional(),
        orderBy: z.string().default('modifiedTime desc').describe('Or name, createdTime, quotaBytesUsed'),
        ...paginationFields,
      }),
      effect: 'read',
      outside: true,
      run: ({ folderId, maxResults, ...query }, context) =>
        listFiles(context, folderId ? [`${quoteQueryValue(folderId)} in parents`] : [], {
          ...query,
          pageSize: maxResults,
        }),
    }),
    defineTool({
      name: 'gdrive_search',
      description: 'Find Drive files by words in their name or text, in shared drives too.',
      input: z.object({ query: z.string().trim().min(1).max(500), ...paginationFields }),
      effect: 'read',
      outside: true,
      run: ({ query, maxResults, pageToken }, context) =>
        listFiles(context, [`fullText contains ${quoteQueryValue(query)}`], {
          pageToken,
          pageSize: maxResults,
        }),
    }),
    defineTool({
      name: 'gdrive_get',
      description: "A Drive file's details, by id or link.",
      input: z.object({ fileId: fileIdField }),
      effect: 'read',
      outside: true,
      async run(input, context) {
        const file = await getFile(await createDriveClient(tokenProvider, context), input.fileId);
        return {
          ...(await summarizeFile(file, context)),
          description: file.description,
          owners: file.owners?.map((owner) => owner.emailAddress),
          folderId: file.parents?.[0],
          shared: isShared(file),
          trashed: file.trashed || undefined,
        };
      },
    }),
    defineTool({
      name: 'gdrive_read',
      description: 'Read a Google Doc, Sheet, Slides or text file, by id or link.',
      input: z.object({
        fileId: fileIdField,
        maxChars: z.int().min(1).max(200_000).default(12_000),
        offset: z.int().min(0).default(0),
      }),
      effect: 'read',
      outside: true,
      async run(input, context) {
        const drive = await createDriveClient(tokenProvider, context);
        const requestedFile = await getFile(drive, input.fileId);
        const file = requestedFile.shortcutDetails
          ? await getFile(drive, requestedFile.shortcutDetails.targetId)
          : requestedFile;
        const { text, note } = await readFileContent(drive, file);
        return { name: file.name, note, ...getTextExcerpt(text, input.offset, input.maxChars) };
      },
    }),
  ];
}
