import { type Command, Option } from 'commander';
import type { Cli } from '../cli.ts';

export function registerHubCommands(program: Command, cli: Cli): void {
  program.commandsGroup('Run:');
  program
    .command('start')
    .description('run the hub, with everything that is configured')
    .option('-d, --detach', 'run it in the background')
    .option('--chat', 'in a terminal, run it in the background and open the chat')
    .action(async (options) => (await import('../commands/start.ts')).runStartCommand(cli, options));
  program
    .command('stop')
    .description('stop the hub, letting work in flight finish')
    .action(async () => (await import('../commands/stop.ts')).runStopCommand(cli));
  program
    .command('status')
    .description('show how everything stands')
    .option('--json', 'print JSON')
    .action(async (options) => (await import('../commands/status.ts')).showStatus(cli, options));
  program
    .command('ui [id]')
    .description("open Temporal's web UI, at a run if one is named")
    .option('--waiting', 'list what waits for approval')
    .addOption(new Option('--kind <kind>').choices(['chat', 'call', 'schedule', 'cycle', 'mission']))
    .option('--channel <name>', "list one channel's conversations")
    .option('--off', 'close it again')
    .action(async (id, options) => (await import('../commands/ui.ts')).runUiCommand(cli, id, options));
}

const importProactiveHandlers = (): Promise<typeof import('../commands/proactive.ts')> =>
  import('../commands/proactive.ts');

export function registerProactiveCommands(program: Command, cli: Cli): void {
  program.commandsGroup('Run:');
  const proactive = program
    .command('proactive')
    .description('watch your services, and speak up when it matters');
  proactive
    .command('start')
    .description('turn proactive mode on')
    .option('-i, --interval <minutes>', 'how often to look (30 at first)', Number)
    .action(async ({ interval }) => (await importProactiveHandlers()).enableProactiveMode(cli, interval));
  proactive
    .command('stop')
    .description('turn it off')
    .action(async () => (await importProactiveHandlers()).disableProactiveMode(cli));
  proactive
    .command('status')
    .description('show its settings and latest cycles')
    .option('--json', 'print JSON')
    .action(async (options) => (await importProactiveHandlers()).showProactiveStatus(cli, options));
  proactive
    .command('run')
    .description('run one cycle now, even in quiet hours')
    .option('--json', 'print JSON')
    .action(async (options) => (await importProactiveHandlers()).runProactiveCycleNow(cli, options));
}
