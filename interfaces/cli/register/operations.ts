import type { Command } from 'commander';
import type { Cli } from '../cli.ts';

export function registerOperationsCommands(program: Command, cli: Cli): void {
  program.commandsGroup('Operate:');
  program
    .command('doctor')
    .description('find problems and name their fixes (makes one small request to each model and account)')
    .option('--json', 'print JSON')
    .action(async (options) => (await import('../commands/doctor.ts')).runDoctorCommand(cli, options));
  registerConfigCommands(program.command('config').description('read and change settings'), cli);
  program
    .command('logs')
    .description('show the end of the log')
    .option('-n, --lines <count>', 'how many lines to show', '50')
    .option('-f, --follow', 'keep showing new lines')
    .option('--json', 'print each line as it is stored')
    .action(async (options) => (await import('../commands/logs.ts')).showLogs(cli, options));
  program
    .command('backup <file>')
    .description('save the store, notes, settings and plugins to one file, while running')
    .option(
      '--no-secrets',
      'leave secrets out (they travel only under CONDUCTOR_BACKUP_PASSPHRASE, or one that you type)',
    )
    .option('-y, --yes', 'replace the file if it exists')
    .option('--json', 'print JSON')
    .action(async (file, options) =>
      (await import('../commands/backup.ts')).runBackupCommand(cli, file, options),
    );
  program
    .command('restore <file>')
    .description('replace this home with a backup, keeping what was here aside')
    .option('--no-secrets', "restore without the backup's secrets, and so without its passphrase")
    .option('-y, --yes', 'do not ask')
    .option('--json', 'print JSON')
    .action(async (file, options) =>
      (await import('../commands/backup.ts')).runRestoreCommand(cli, file, options),
    );
  program
    .command('worker')
    .description('run one more worker, for a hub on PostgreSQL and a Temporal cluster')
    .action(async () => (await import('../commands/start.ts')).runWorkerCommand(cli));
}

function registerConfigCommands(config: Command, cli: Cli): void {
  const importConfigHandlers = (): Promise<typeof import('../commands/config.ts')> =>
    import('../commands/config.ts');
  config
    .command('get [key]', { isDefault: true })
    .description('print one setting, such as ai.model, or all of them')
    .option('--json', 'print JSON')
    .action(async (key, options) => (await importConfigHandlers()).getSetting(cli, key, options));
  config
    .command('set <key> [value...]')
    .description('change a setting; a secret is stored encrypted (leave its value out to be asked)')
    .action(async (key, words) => (await importConfigHandlers()).setSetting(cli, key, words));
  config
    .command('unset <key>')
    .description('return a setting to its default, or delete a secret')
    .action(async (key) => (await importConfigHandlers()).unsetSetting(cli, key));
}

export function registerReportCommands(program: Command, cli: Cli): void {
  program.commandsGroup('Understand:');
  program
    .command('route [text...]')
    .description('explain which persona and tools a message gets (with no text, reads one a line)')
    .option('--all-plugins', 'include plugins that are off')
    .option('--json', 'print one line of JSON for each message')
    .action(async (words, options) =>
      (await import('../commands/route.ts')).showRouting(cli, words, options),
    );
  program
    .command('usage')
    .description('show tokens and cost by day, person and kind of run')
    .option('--days <count>', 'how many days to show', '7')
    .option('--json', 'print JSON')
    .action(async (options) => (await import('../commands/usage.ts')).showUsage(cli, options));
}
