export type TextStyle = 'bold' | 'italic' | 'strike' | 'code' | 'block' | 'quote' | 'link';

/** A styled range of text. Offsets are in UTF-16 code units. */
export interface StyleSpan {
  readonly style: TextStyle;
  readonly start: number;
  readonly end: number;
  /** The URL of a link, or the language of a code block. */
  readonly detail?: string;
}

/** Plain text with separate formatting spans, so that no part of `text` can be interpreted as markup. */
export interface StyledText {
  readonly text: string;
  readonly spans: readonly StyleSpan[];
}

function sliceStyledText({ text, spans }: StyledText, from: number, to: number): StyledText {
  return {
    text: text.slice(from, to),
    spans: spans
      .filter(({ start, end }) => start < to && end > from)
      .map((span) => ({
        ...span,
        start: Math.max(span.start, from) - from,
        end: Math.min(span.end, to) - from,
      })),
  };
}

export interface MessageLimits {
  /** Maximum text length in UTF-16 code units. */
  readonly length: number;
  readonly spans: number;
}

/** Split points in order of preference: after a paragraph, a line, a sentence, a word. */
const BREAK_PATTERNS = [/\n\n/g, /\n/g, /[.!?] |[。！？]/g, /\s/g];

/**
 * Splits `styledText` into messages within `limits`. A span that crosses a split continues in the next part.
 */
export function splitStyledText(styledText: StyledText, limits: MessageLimits): StyledText[] {
  const parts: StyledText[] = [];
  for (let from = 0; from < styledText.text.length;) {
    const to = findSplitIndex(styledText, from, limits);
    const raw = styledText.text.slice(from, to);
    // Leading spaces are preserved because they may be code indentation.
    const start = from + raw.length - raw.replace(/^\n+/, '').length;
    const end = from + raw.trimEnd().length;
    if (end > start) parts.push(sliceStyledText(styledText, start, end));
    from = to;
  }
  return parts;
}

function findSplitIndex({ text, spans }: StyledText, from: number, limits: MessageLimits): number {
  const remainingSpans = spans.filter(({ end }) => end > from);
  const firstExcessSpanStart = remainingSpans[limits.spans]?.start ?? Infinity;
  const maxEnd = Math.min(from + limits.length, Math.max(firstExcessSpanStart, from + 2));
  if (maxEnd >= text.length) return text.length;

  // A code block that fits in one message moves to the next part instead of being split.
  const block = remainingSpans.find(
    ({ style, start, end }) => style === 'block' && start < maxEnd && end > maxEnd,
  );
  if (block && block.start > from && block.end - block.start <= limits.length) return block.start;

  const window = text.slice(from, maxEnd);
  for (const pattern of BREAK_PATTERNS) {
    const lastMatch = [...window.matchAll(pattern)].at(-1);
    if (lastMatch && lastMatch.index >= window.length / 2)
      return from + lastMatch.index + lastMatch[0].length;
  }
  const grapheme = new Intl.Segmenter().segment(text.slice(from, maxEnd + 2)).containing(window.length);
  if (grapheme?.index) return from + grapheme.index;
  return window.isWellFormed() ? maxEnd : maxEnd - 1;
}
