import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import type { StyledText, StyleSpan, TextStyle } from './styled-text.ts';

/** Other URL schemes can mention a user or launch an app. */
const SAFE_LINK_PATTERN = /^(https?:\/\/|mailto:)\S{1,2000}$/i;
/** A longer cell overflows its column instead of padding every other row. */
const MAX_COLUMN_WIDTH = 40;
const INLINE_STYLES = { strong: 'bold', em: 'italic', del: 'strike' } as const;

/** Parses `markdown` into text with the styles that every chat platform supports. */
export function parseMarkdown(markdown: string): StyledText {
  const source = markdown.toWellFormed();
  try {
    const builder = new StyledTextBuilder();
    builder.appendBlocks(Lexer.lex(source), '\n\n', '');
    return { text: builder.text, spans: builder.spans.sort((a, b) => a.start - b.start || b.end - a.end) };
  } catch (error) {
    // Stack overflow from deep nesting: fall back to unstyled text.
    if (error instanceof RangeError) return { text: source, spans: [] };
    throw error;
  }
}

class StyledTextBuilder {
  text = '';
  readonly spans: StyleSpan[] = [];
  readonly #activeStyles = new Set<TextStyle>();

  appendBlocks(tokens: readonly Token[], separator: string, indent: string): void {
    const visibleTokens = (tokens as MarkedToken[]).filter(
      ({ type }) => !['space', 'def', 'checkbox'].includes(type),
    );
    for (const [index, token] of visibleTokens.entries()) {
      if (index > 0) this.text += separator + (token.type === 'code' ? '' : indent);
      this.#appendBlock(token, indent);
    }
  }

  #appendBlock(token: MarkedToken, indent: string): void {
    switch (token.type) {
      case 'heading':
        return this.#appendStyled('bold', () => this.#appendInline(token.tokens));
      case 'code':
        return this.#appendStyled('block', token.text, /^[\w+#-]{1,30}/.exec(token.lang ?? '')?.[0]);
      case 'blockquote':
        return this.#appendStyled('quote', () => this.appendBlocks(token.tokens, '\n\n', ''));
      case 'list':
        return this.#appendList(token, indent);
      case 'table':
        return this.#appendTable(token);
      case 'hr':
        this.text += '———';
        return;
      case 'html':
        this.text += token.text.trimEnd();
        return;
      default:
        return this.#appendInline([token]);
    }
  }

  #appendList({ items, ordered, start }: Tokens.List, indent: string): void {
    for (const [index, item] of items.entries()) {
      const bullet = item.task ? (item.checked ? '☑' : '☐') : '•';
      if (index > 0) this.text += `\n${indent}`;
      this.text += ordered ? `${Number(start) + index}. ${item.task ? `${bullet} ` : ''}` : `${bullet} `;
      this.appendBlocks(item.tokens, '\n', `${indent}    `);
    }
  }

  /** Slack and Telegram have no tables, so the columns are aligned in a code block. */
  #appendTable({ header, rows }: Tokens.Table): void {
    const cells = [header, ...rows].map((row) =>
      row.map((cell) => StyledTextBuilder.#toPlainText(cell.tokens)),
    );
    const widths = header.map((_, column) =>
      Math.min(MAX_COLUMN_WIDTH, Math.max(...cells.map((row) => row[column]?.length ?? 0))),
    );
    cells.splice(
      1,
      0,
      widths.map((width) => '─'.repeat(width)),
    );
    const lines = cells.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  '));
    this.#appendStyled('block', lines.map((line) => line.trimEnd()).join('\n'));
  }

  static #toPlainText(tokens: readonly Token[]): string {
    const builder = new StyledTextBuilder();
    builder.#activeStyles.add('link');
    builder.#appendInline(tokens);
    return builder.text;
  }

  #appendInline(tokens: readonly Token[]): void {
    for (const token of tokens as MarkedToken[]) {
      if (token.type === 'strong' || token.type === 'em' || token.type === 'del') {
        this.#appendStyled(INLINE_STYLES[token.type], () => this.#appendInline(token.tokens));
      } else if (token.type === 'link' || token.type === 'image') this.#appendLink(token);
      else if (token.type === 'codespan') this.#appendStyled('code', token.text);
      else if (token.type === 'br') this.text += '\n';
      else if ('tokens' in token && token.tokens) this.#appendInline(token.tokens);
      else if ('text' in token) this.text += token.text;
    }
  }

  #appendLink({ href, text, tokens }: Tokens.Link | Tokens.Image): void {
    const appendLabel = (): void => (text ? this.#appendInline(tokens) : void (this.text += href));
    if (SAFE_LINK_PATTERN.test(href) && !this.#activeStyles.has('link'))
      return this.#appendStyled('link', appendLabel, href);
    appendLabel();
    if (text && !href.endsWith(text)) this.text += ` (${href})`;
  }

  /** Emits no span for a style nested in itself: it is redundant, and platforms reject nested quotes. */
  #appendStyled(style: TextStyle, content: string | (() => void), detail?: string): void {
    const start = this.text.length;
    const isOutermost = !this.#activeStyles.has(style);
    this.#activeStyles.add(style);
    if (typeof content === 'string') this.text += content;
    else content();
    if (!isOutermost) return;
    this.#activeStyles.delete(style);
    if (this.text.length > start) this.spans.push({ style, start, end: this.text.length, detail });
  }
}
