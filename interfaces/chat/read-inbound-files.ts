import type { InboundFile } from '../../domain/channels/channel.ts';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import type { Attachment } from '../../domain/models/model.ts';

/** Returns `undefined` if no configured provider supports transcription. */
export type Transcriber = (audio: Attachment, signal: AbortSignal) => Promise<string | undefined>;

const BYTES_PER_MB = 1_000_000;
const MAX_FILE_COUNT = 10;
/** Bounded because later messages of the conversation are blocked while the files are read. */
const READ_TIMEOUT_MS = 30_000;
/** After base64 encoding, each size is within the limits of every provider. */
const MAX_BYTES = {
  image: 3.7 * BYTES_PER_MB,
  pdf: 10 * BYTES_PER_MB,
  audio: 20 * BYTES_PER_MB,
  text: 0.2 * BYTES_PER_MB,
  total: 20 * BYTES_PER_MB,
};
const SUPPORTED_TYPES_TEXT =
  'I can read JPEG, PNG, GIF and WebP images, PDFs, voice notes, and text saved as UTF-8.';

/** The model input for one file, or the error that prevented reading it. */
export interface FileReadResult {
  readonly text?: string;
  readonly attachment?: Attachment;
  /** Whether the content is untrusted: true for everything except the sender's own voice note. */
  readonly untrusted?: boolean;
  readonly errorMessage?: string;
}

export function readInboundFiles(
  files: readonly InboundFile[],
  transcribe: Transcriber | undefined,
): Promise<FileReadResult[]> {
  const signal = AbortSignal.timeout(READ_TIMEOUT_MS);
  let remainingBytes = MAX_BYTES.total;
  return Promise.all(
    files.map(async (file, index) => {
      try {
        if (index >= MAX_FILE_COUNT)
          throw new ConductorError('invalid', `A message may bring ${MAX_FILE_COUNT} files at most.`);
        const kind = getFileKind(file);
        if (!kind || !file.download) throw new ConductorError('invalid', SUPPORTED_TYPES_TEXT);
        assertSizeWithinLimit(file.size, MAX_BYTES[kind], `for ${kind} files`);
        assertSizeWithinLimit(file.size, remainingBytes, 'that is left for this message');
        remainingBytes -= file.size;
        const bytes = Buffer.from(await file.download(signal));
        assertSizeWithinLimit(bytes.length, MAX_BYTES[kind], `for ${kind} files`);
        if (bytes.length === 0) throw new ConductorError('invalid', 'It is empty.');
        if (kind === 'text')
          return { text: `[File ${file.name}]\n${await decodeText(bytes)}`, untrusted: true };
        const attachment = { name: file.name, mediaType: file.mediaType, base64: bytes.toString('base64') };
        if (kind !== 'audio') return { attachment, untrusted: true };
        const transcript = await transcribe?.(attachment, signal);
        if (transcript === undefined)
          throw new ConductorError(
            'configuration',
            'No configured provider transcribes speech. Please type it.',
          );
        return { text: `[Transcribed from audio]\n${transcript}`, untrusted: !file.isVoiceNote };
      } catch (cause) {
        const error = toConductorError(cause);
        return {
          errorMessage: `I could not read ${file.name}. ${error.messageWithHint}${error.isTransient ? ' Send it again.' : ''}`,
        };
      }
    }),
  );
}

/** Platforms report few text media types, so a small file of any other type is treated as text. */
function getFileKind({ mediaType, size }: InboundFile): Exclude<keyof typeof MAX_BYTES, 'total'> | undefined {
  if (/^image\/(jpeg|png|gif|webp)$/.test(mediaType)) return 'image';
  if (mediaType === 'application/pdf') return 'pdf';
  if (mediaType.startsWith('audio/')) return 'audio';
  return /^text\/|json$|yaml$/.test(mediaType) || size <= MAX_BYTES.text ? 'text' : undefined;
}

function assertSizeWithinLimit(size: number, limit: number, limitDescription: string): void {
  if (size > limit)
    throw new ConductorError(
      'invalid',
      `It is over the limit of ${+(limit / BYTES_PER_MB).toFixed(1)} MB ${limitDescription}.`,
    );
}

async function decodeText(bytes: Buffer): Promise<string> {
  const { decodeBuffer } = await import('encoding-sniffer');
  const text = decodeBuffer(bytes, { defaultEncoding: 'utf-8' });
  if (text.includes('\0') || text.includes('\ufffd'))
    throw new ConductorError('invalid', SUPPORTED_TYPES_TEXT);
  return text;
}
