import type { Command } from 'commander';
import type { Cli } from '../cli.ts';

export function registerConversationCommands(program: Command, cli: Cli): void {
  program.commandsGroup('Talk:');
  program
    .command('chat')
    .description('talk in this terminal')
    .action(async () => (await import('../commands/chat.ts')).runChatCommand(cli));
  program
    .command('ask <text...>')
    .description('ask once and print the answer ("-" reads standard input)')
    .option('--json', 'print the answer and its tool calls as JSON')
    .action(async (words, options) => (await import('../commands/ask.ts')).askQuestion(cli, words, options));
  program
    .command('call <tool> [json]')
    .description('call one tool, with its arguments as a JSON object')
    .option('--json', 'print the call as JSON')
    .action(async (tool, json, options) =>
      (await import('../commands/call.ts')).runCallCommand(cli, tool, json, options),
    );
  program
    .command('tools')
    .description('list the tools')
    .option('--all-plugins', 'include plugins that are off')
    .option('--json', 'print JSON')
    .action(async (options) => (await import('../commands/tools.ts')).showTools(cli, options));
  program
    .command('demo')
    .description('take a one-minute tour that needs no key')
    .action(async () => (await import('../demo/tour.ts')).runTour(cli));
}
