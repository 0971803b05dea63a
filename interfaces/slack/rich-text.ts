import type { types } from '@slack/bolt';
import type { StyledText, StyleSpan } from '../markup/styled-text.ts';

type InlineElement = types.RichTextText | types.RichTextLink;

interface RichTextSection {
  readonly type: 'rich_text_section' | 'rich_text_preformatted' | 'rich_text_quote';
  readonly elements: InlineElement[];
}

/** Rich text is structured data, so Slack cannot interpret any of `text` as a mention or as formatting. */
export function toRichTextBlock({ text, spans }: StyledText): {
  type: 'rich_text';
  elements: RichTextSection[];
} {
  const boundaries = [...new Set([0, text.length, ...spans.flatMap(({ start, end }) => [start, end])])];
  const sections: RichTextSection[] = [];
  let container: StyleSpan | undefined;
  for (const [index, from] of boundaries
    .sort((a, b) => a - b)
    .slice(0, -1)
    .entries()) {
    const activeSpans = spans.filter(({ start, end }) => start <= from && from < end);
    const enclosingSpan = activeSpans.findLast(({ style }) => style === 'block' || style === 'quote');
    if (index === 0 || enclosingSpan !== container)
      sections.push({ type: getSectionType(enclosingSpan), elements: [] });
    container = enclosingSpan;
    sections.at(-1)?.elements.push(toInlineElement(text.slice(from, boundaries[index + 1]), activeSpans));
  }
  return { type: 'rich_text', elements: sections };
}

function getSectionType(container: StyleSpan | undefined): RichTextSection['type'] {
  if (!container) return 'rich_text_section';
  return container.style === 'block' ? 'rich_text_preformatted' : 'rich_text_quote';
}

function toInlineElement(text: string, activeSpans: readonly StyleSpan[]): InlineElement {
  const inlineSpans = activeSpans.filter(({ style }) => ['bold', 'italic', 'strike', 'code'].includes(style));
  const style =
    inlineSpans.length > 0 ? Object.fromEntries(inlineSpans.map((span) => [span.style, true])) : undefined;
  const url = activeSpans.find((span) => span.style === 'link')?.detail;
  return url ? { type: 'link', url, text, style } : { type: 'text', text, style };
}
