import { z } from 'zod';
import { ConductorError, ignoreNotFound } from '../../../domain/errors.ts';
import type { OAuthTokenProvider } from '../../../domain/tools/oauth.ts';
import { defineTool, type Tool, type ToolContext } from '../../../domain/tools/tool.ts';
import { hasEmbeddedContent } from '../../shared/has-embedded-content.ts';
import { runPreWriteStep } from '../../shared/run-pre-write-step.ts';
import { parseGoogleResponse } from '../api.ts';
import {
  createDriveClient,
  type DriveFile,
  FILE_REQUEST_PARAMS,
  FOLDER_MIME_TYPE,
  fileIdField,
  fileSchema,
  findFiles,
  GOOGLE_APPS_MIME_PREFIX,
  getFile,
  isShared,
  quoteQueryValue,
} from './files.ts';

const DOCUMENT_MIME_TYPE = `${GOOGLE_APPS_MIME_PREFIX}document`;
const SPREADSHEET_MIME_TYPE = `${GOOGLE_APPS_MIME_PREFIX}spreadsheet`;
/** The MIME type of the uploaded content, for each type that Drive converts to. */
const SOURCE_MIME_TYPES: Readonly<Record<string, string>> = {
  [DOCUMENT_MIME_TYPE]: 'text/markdown',
  [SPREADSHEET_MIME_TYPE]: 'text/csv',
};

const destinationFields = { name: z.string().trim().min(1).max(1000), parentId: fileIdField.optional() };

interface NewFile {
  readonly name: string;
  readonly mimeType: string;
  readonly content?: string;
  readonly parentId?: string;
  /** The name of the parent Drive folder. */
  readonly folder: string;
  readonly shared: boolean;
}

const FORMULA_START_PATTERN = /(^|[,;\t"]) *[=+-]/m;

/** Google fetches image URLs in a Doc, and URLs in formulas such as IMPORTXML. */
function mayFetchExternalUrl({ mimeType, content = '' }: NewFile): boolean {
  if (mimeType === SPREADSHEET_MIME_TYPE) return FORMULA_START_PATTERN.test(content) && content.includes('(');
  return mimeType.startsWith(GOOGLE_APPS_MIME_PREFIX) && hasEmbeddedContent(content);
}

const formatFileResult = ({ id, webViewLink }: DriveFile): object => ({ id, link: webViewLink });

export function createDriveWriteTools(tokenProvider: OAuthTokenProvider): Tool[] {
  async function resolveParentFolder(
    file: Omit<NewFile, 'folder' | 'shared'>,
    context: ToolContext,
  ): Promise<NewFile> {
    if (!file.parentId) return { ...file, folder: 'My Drive', shared: false };
    const parent = await getFile(await createDriveClient(tokenProvider, context), file.parentId);
    if (parent.mimeType !== FOLDER_MIME_TYPE)
      throw new ConductorError('invalid', 'parentId is not a folder.');
    return { ...file, folder: parent.name, shared: isShared(parent) };
  }

  /**
   * Recovery finds a new file by its pre-generated id. A converted file cannot have one, so it is found by
   * the idempotency key in `appProperties`.
   */
  const fileCreationBase = {
    effect: 'reach',
    getEffect: (file: NewFile) => (file.shared ? 'reach' : mayFetchExternalUrl(file) ? 'change' : 'add'),
    describe: ({ name, folder, shared }: NewFile) =>
      `Create "${name}" in ${folder}${shared ? ', which other people can see' : ''}`,
    async run({ name, mimeType, content, parentId }: NewFile, context: ToolContext): Promise<object> {
      const { api, options } = await createDriveClient(tokenProvider, context);
      const sourceMimeType = SOURCE_MIME_TYPES[mimeType];
      const generateFileId = async (): Promise<string> =>
        (
          await parseGoogleResponse(
            z.object({ ids: z.tuple([z.string()]) }),
            api.files.generateIds({ count: 1 }),
          )
        ).ids[0];
      const id = sourceMimeType
        ? undefined
        : await context.runStepOnce('id', () => runPreWriteStep(generateFileId()));
      const requestBody = {
        id,
        name,
        mimeType,
        parents: parentId ? [parentId] : undefined,
        appProperties: { conductorCall: context.idempotencyKey },
      };
      const media = content ? { mimeType: sourceMimeType ?? mimeType, body: content } : undefined;
      // An upload uses `rootUrl` only if it is passed in the per-request options.
      return formatFileResult(
        await parseGoogleResponse(
          fileSchema,
          api.files.create({ ...FILE_REQUEST_PARAMS, requestBody, media }, { rootUrl: options.rootUrl }),
        ),
      );
    },
    async findExistingResult(_: NewFile, context: ToolContext): Promise<object | undefined> {
      const drive = await createDriveClient(tokenProvider, context);
      const id = context.getStepResult('id');
      const q = `appProperties has { key='conductorCall' and value=${quoteQueryValue(context.idempotencyKey)} }`;
      const file =
        typeof id === 'string'
          ? await getFile(drive, id).catch(ignoreNotFound)
          : (await findFiles(drive, { q })).items[0];
      return file && formatFileResult(file);
    },
  } as const;

  return [
    defineTool({
      ...fileCreationBase,
      name: 'gdrive_create_folder',
      description: 'Create a Drive folder.',
      input: z.object(destinationFields),
      prepare: (input, context) => resolveParentFolder({ ...input, mimeType: FOLDER_MIME_TYPE }, context),
    }),
    defineTool({
      ...fileCreationBase,
      name: 'gdrive_upload_text',
      description:
        'Save text as a new Drive file. mimeType "document" makes a Doc of Markdown, "spreadsheet" a Sheet of CSV.',
      input: z.object({
        ...destinationFields,
        content: z.string().max(1_000_000),
        mimeType: z
          .string()
          .trim()
          .default('text/plain')
          .transform((type) =>
            SOURCE_MIME_TYPES[GOOGLE_APPS_MIME_PREFIX + type] ? GOOGLE_APPS_MIME_PREFIX + type : type,
          )
          .refine((type) => /^[\w.+-]+\/[\w.+-]+$/.test(type), 'expected a type such as text/csv'),
      }),
      prepare: resolveParentFolder,
    }),
    defineTool({
      name: 'gdrive_delete',
      description: 'Move a Drive file or folder to the trash.',
      input: z.object({ fileId: fileIdField }),
      effect: 'reach',
      repeatable: true,
      async prepare(input, context) {
        const file = await getFile(await createDriveClient(tokenProvider, context), input.fileId);
        return {
          fileId: file.id,
          name: file.name,
          folder: file.mimeType === FOLDER_MIME_TYPE,
          shared: isShared(file),
        };
      },
      // An unshared Drive folder may contain shared files.
      getEffect: ({ shared, folder }) => (shared || folder ? 'reach' : 'change'),
      describe: ({ name, folder, shared }) =>
        `Move "${name}"${folder ? ' and all that it holds' : ''} to the trash${shared ? '; other people use it' : ''}`,
      async run(args, context) {
        const { api } = await createDriveClient(tokenProvider, context);
        await parseGoogleResponse(
          fileSchema,
          api.files.update({ ...FILE_REQUEST_PARAMS, fileId: args.fileId, requestBody: { trashed: true } }),
        );
        return 'Moved to the trash, where Drive keeps it for 30 days.';
      },
    }),
  ];
}
