import { type Command, Option } from 'commander';
import type { Cli } from '../cli.ts';

const RUN_KINDS = ['chat', 'call', 'mcp', 'schedule', 'cycle', 'mission'];
const RUN_STATUSES = ['running', 'paused', 'done', 'halted', 'stopped', 'failed'];

export function registerMissionCommands(program: Command, cli: Cli): void {
  const addJsonCommand = (usage: string, description: string): Command =>
    program.command(usage).description(description).option('--json', 'print JSON');
  program.commandsGroup('Missions and traces:');
  addJsonCommand('run <objective...>', 'run a mission, by its objective or its name; Ctrl-C only detaches')
    .option('--demo', 'run incident or ticket on a scripted model and stand-ins')
    .option('-d, --detach', 'start it and return')
    .action(async (words, options) =>
      (await import('../commands/run.ts')).runMissionCommand(cli, words.join(' '), options),
    );
  addJsonCommand('resume <id> [step]', 'run a mission again from a step, reusing finished steps').action(
    async (id, step, options) =>
      (await import('../commands/run.ts')).runResumeCommand(cli, id, step, options),
  );
  program
    .command('cancel <id>')
    .description('stop a run, and withdraw its approvals')
    .action(async (id) => (await import('../commands/run.ts')).cancelRun(cli, id));
  addJsonCommand('runs', 'list runs of every kind, newest first')
    .addOption(new Option('--kind <kind>').choices(RUN_KINDS))
    .addOption(new Option('--status <status>', '"paused" is waiting for approval').choices(RUN_STATUSES))
    .option('--channel <name>', 'such as telegram or terminal')
    .option('-n, --limit <count>', 'how many', '20')
    .action(async (options) => (await import('../commands/runs.ts')).showRuns(cli, options));
  addJsonCommand('inspect <id>', "draw a run's timeline").action(async (id, options) =>
    (await import('../commands/runs.ts')).inspectRun(cli, id, options),
  );
  addJsonCommand('replay <id>', "replay a run's history against this build, calling no model or tool").action(
    async (id, options) => (await import('../commands/replay.ts')).replayRun(cli, id, options),
  );
  addJsonCommand('memory', 'list what missions have committed').action(async (options) =>
    (await import('../commands/runs.ts')).showMissionCommits(cli, options),
  );
  addJsonCommand('clean', 'remove finished runs, with their messages')
    .option('--older-than <days>', 'how old a run must be', '30')
    .option('-y, --yes', 'do not ask')
    .action(async (options) => (await import('../commands/clean.ts')).cleanRuns(cli, options));
}
