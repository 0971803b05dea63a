import { isAscii, isUtf8 } from 'node:buffer';

/** Encodings that decode 8-bit input to U+FFFD or private-use code points. */
const UNUSABLE_ENCODINGS = new Set(['replacement', 'x-user-defined', 'iso-2022-jp']);

/**
 * Decodes valid UTF-8 as UTF-8 regardless of `charset`, since Gmail transcodes a body without updating its
 * charset. ISO-2022-JP is checked first: it is 7-bit, and so also valid UTF-8.
 */
export async function decodeText(bytes: Buffer, charset = ''): Promise<string> {
  const { legacyHookDecode, normalizeEncoding } = await import('@exodus/bytes/encoding.js');
  if (/2022-?jp/i.test(charset) && isAscii(bytes)) return new TextDecoder('iso-2022-jp').decode(bytes);
  const encoding = isUtf8(bytes) ? 'utf-8' : normalizeEncoding(charset);
  const isUsable = encoding !== null && !UNUSABLE_ENCODINGS.has(encoding);
  return legacyHookDecode(bytes, isUsable ? encoding : 'windows-1252');
}

export interface TextExcerpt {
  readonly text: string;
  readonly more?: string;
}

/** Returns `length` characters from `offset`. If the text continues, `more` gives the next offset. */
export function getTextExcerpt(text: string, offset: number, length: number): TextExcerpt {
  const end = offset + length;
  const more =
    end < text.length ? `Cut at ${end} of ${text.length} characters. Go on with offset ${end}.` : undefined;
  return { text: text.slice(offset, end).toWellFormed(), more };
}
