import { expect, test, vi } from 'vitest';
import { escapeMarkdown } from '../../../domain/text/format.ts';
import { TerminalScreen } from '../../../interfaces/cli/terminal/screen.ts';

test('a reminder is printed to the terminal verbatim', () => {
  const reminder = 'Pay https://shop.example/?a_b=1&c=2#top, see C:\\*.txt and `this`';
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  new TerminalScreen().writeNotice(`${escapeMarkdown(reminder)} \`a\\_b\``);
  const written = write.mock.calls.map(([text]) => text);
  write.mockRestore();
  expect(written).toEqual([`${reminder} \`a\\_b\`\n`]);
});
