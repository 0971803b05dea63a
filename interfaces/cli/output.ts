import { basename } from 'node:path';
import { stripVTControlCharacters, styleText } from 'node:util';

/** Returns the shell command that invokes this program, based on how it was launched. */
function getLaunchCommand(): string {
  const { npm_lifecycle_event: script, npm_package_name: packageName } = process.env;
  if (script === 'npx') return 'npx conductor';
  if (script && packageName === 'durable-conductor') return 'npm run conductor --';
  const [, executable = ''] = process.argv;
  return basename(executable) === 'conductor' || process.platform === 'win32'
    ? 'conductor'
    : `node ${executable}`;
}

/**
 * Strips escape sequences and control characters, which could move the cursor, set the title or hide a line.
 */
export function sanitizeForTerminal(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
}

/** Sanitizes `text` and replaces `conductor` in command hints with the actual launch command. */
export function rewriteCommandHints(text: string): string {
  return sanitizeForTerminal(text).replaceAll('`conductor ', () => `\`${getLaunchCommand()} `);
}

export function applyStyle(
  style: Parameters<typeof styleText>[0],
  text: string,
  stream: NodeJS.WriteStream = process.stdout,
): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text) : text;
}

/** Prints a command's result. */
export function printToStdout(text: string): void {
  process.stdout.write(`${rewriteCommandHints(text)}\n`);
}

/** Prints progress and diagnostics, keeping stdout clean for piping. */
export function printToStderr(text: string): void {
  process.stderr.write(`${applyStyle('dim', rewriteCommandHints(text), process.stderr)}\n`);
}

export interface OutputOptions {
  readonly json?: boolean;
}

export function printResult<T>({ json }: OutputOptions, value: T, formatValue: (value: T) => string): void {
  if (json) process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
  else printToStdout(formatValue(value));
}

/** Formats `rows` as left-aligned columns. */
export function formatTable(rows: readonly (readonly string[])[]): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((maxWidth, row) => Math.max(maxWidth, row[column]?.length ?? 0), 0),
  );
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

export const EXIT_CODES = { failed: 1, usage: 2, waiting: 3 } as const;
