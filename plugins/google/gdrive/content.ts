import { z } from 'zod';
import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import { parseGoogleResponse } from '../api.ts';
import { decodeText } from '../text.ts';
import { type DriveClient, type DriveFile, FOLDER_MIME_TYPE, GOOGLE_APPS_MIME_PREFIX } from './files.ts';

const MAX_DOWNLOAD_BYTES = 20 * 2 ** 20;
const TEXT_MIME_TYPE_PATTERN = /^text\/|[/+-](json|xml|yaml|toml|javascript|sql|sh|ndjson)$/;
const BINARY_RESPONSE_OPTIONS = { responseType: 'arraybuffer' } as const;

export interface FileContent {
  readonly text: string;
  readonly note?: string;
}

async function downloadText(request: Promise<{ data: unknown }>): Promise<string> {
  return decodeText(Buffer.from(await parseGoogleResponse(z.instanceof(ArrayBuffer), request)));
}

function exportFile({ api }: DriveClient, { id }: DriveFile, mimeType: string): Promise<string> {
  return downloadText(api.files.export({ fileId: id, mimeType }, BINARY_RESPONSE_OPTIONS));
}

const spreadsheetSchema = z.object({
  sheets: z.array(z.object({ properties: z.object({ title: z.string(), sheetType: z.string() }) })),
});
const valueRangesSchema = z.object({
  valueRanges: z.array(z.object({ values: z.array(z.array(z.string())).default([]) })),
});

function escapeCsvCell(cell: string): string {
  return /[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
}

/** Returns each sheet as CSV under its title. Drive's CSV export contains only the first sheet. */
async function readAllSheets({ options }: DriveClient, { id: spreadsheetId }: DriveFile): Promise<string> {
  const { sheets } = await import('googleapis/build/src/apis/sheets/index.js');
  const { spreadsheets } = sheets({ version: 'v4', ...options });
  const spreadsheet = await parseGoogleResponse(
    spreadsheetSchema,
    spreadsheets.get({ spreadsheetId, fields: 'sheets.properties(title,sheetType)' }),
  );
  const titles = spreadsheet.sheets.flatMap(({ properties }) =>
    properties.sheetType === 'GRID' ? properties.title : [],
  );
  const sheetRanges = titles.map((title) => `'${title.replaceAll("'", "''")}'`);
  const { valueRanges } = await parseGoogleResponse(
    valueRangesSchema,
    spreadsheets.values.batchGet({ spreadsheetId, ranges: sheetRanges }),
  );
  return valueRanges
    .map(({ values }, index) =>
      [`# ${titles[index]}`, ...values.map((row) => row.map(escapeCsvCell).join(','))].join('\n'),
    )
    .join('\n\n');
}

async function readSpreadsheet(drive: DriveClient, file: DriveFile): Promise<FileContent> {
  try {
    return { text: await readAllSheets(drive, file) };
  } catch (error) {
    if (toConductorError(error).code !== 'denied') throw error;
    const note =
      'This is only the first tab. To read them all, enable the Sheets API in the Google Cloud project.';
    return { text: await exportFile(drive, file, 'text/csv'), note };
  }
}

export async function readFileContent(drive: DriveClient, file: DriveFile): Promise<FileContent> {
  const { mimeType, size = 0 } = file;
  if (mimeType === `${GOOGLE_APPS_MIME_PREFIX}spreadsheet`) return readSpreadsheet(drive, file);
  if (mimeType === `${GOOGLE_APPS_MIME_PREFIX}presentation`)
    return { text: await exportFile(drive, file, 'text/plain') };
  if (mimeType === `${GOOGLE_APPS_MIME_PREFIX}document`) {
    // Strips the Base64 image definitions at the end of the export.
    return {
      text: (await exportFile(drive, file, 'text/markdown')).replace(/^\[image\d+\]: <data:.*\n*/gm, ''),
    };
  }
  if (mimeType === FOLDER_MIME_TYPE)
    throw new ConductorError('invalid', 'That is a folder.', { hint: 'Use gdrive_list.' });
  if (!TEXT_MIME_TYPE_PATTERN.test(mimeType)) {
    throw new ConductorError('invalid', 'That file is not text, a Doc, a Sheet or Slides.', {
      hint: 'To read a PDF or an Office file, open it with Google Docs or Sheets in Drive, which makes a readable copy.',
    });
  }
  if (size > MAX_DOWNLOAD_BYTES)
    throw new ConductorError('invalid', `That file is larger than ${MAX_DOWNLOAD_BYTES / 2 ** 20} MB.`);
  return {
    text: await downloadText(
      drive.api.files.get(
        { fileId: file.id, alt: 'media', supportsAllDrives: true },
        BINARY_RESPONSE_OPTIONS,
      ),
    ),
  };
}
