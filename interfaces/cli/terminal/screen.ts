import { applyStyle, rewriteCommandHints, sanitizeForTerminal } from '../output.ts';

/** Streams a conversation to stdout. */
export class TerminalScreen {
  /** The prefix of the current reply that has been written. */
  #writtenText = '';
  #isMidLine = false;

  writeDraft(text: string): void {
    const sanitizedText = sanitizeForTerminal(text);
    // A new round or a retry replaces the draft, so restart on a new line.
    if (!sanitizedText.startsWith(this.#writtenText)) {
      this.#endLine();
      this.#writtenText = '';
    }
    const delta = sanitizedText.slice(this.#writtenText.length);
    process.stdout.write(delta);
    this.#writtenText = sanitizedText;
    this.#isMidLine ||= delta !== '';
  }

  writeReply(text: string): void {
    if (sanitizeForTerminal(text) !== this.#writtenText.trim())
      this.writeDraft(this.#writtenText ? text : rewriteCommandHints(text));
    this.#endLine();
    this.#writtenText = '';
  }

  /** Writes Conductor-generated `markdown`, removing backslash escapes except inside code spans. */
  writeNotice(markdown: string): void {
    this.writeLine(
      markdown.replace(/\\([\\`*_[\]<>~|&#])|(`+).*?\2/gs, (code, escaped?: string) => escaped ?? code),
    );
  }

  writeLine(text: string, style?: 'dim' | 'yellow'): void {
    this.#endLine();
    process.stdout.write(
      `${style ? applyStyle(style, rewriteCommandHints(text)) : rewriteCommandHints(text)}\n`,
    );
  }

  #endLine(): void {
    if (this.#isMidLine) process.stdout.write('\n');
    this.#isMidLine = false;
  }
}
