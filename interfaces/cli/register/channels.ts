import type { Command } from 'commander';
import { PLATFORM_NAMES, type PlatformName } from '../../../domain/channels/registry.ts';
import type { Cli } from '../cli.ts';

/** Guided setup is optional: a platform without it is configured through its variables or `config set`. */
const SETUP_COMMANDS: Partial<Record<PlatformName, (platform: Command, cli: Cli) => unknown>> = {
  slack: (platform, cli) =>
    platform
      .command('setup')
      .description('print the app manifest, check the tokens, and pair you')
      .option('--manifest', 'only print the manifest')
      .action(async (options) => (await import('../commands/slack-setup.ts')).setUpSlack(cli, options)),
  telegram: (platform, cli) =>
    platform
      .command('setup')
      .description("check the bot's token, and pair you by a one-time link")
      .action(async () => (await import('../commands/telegram-setup.ts')).setUpTelegram(cli)),
};

export function registerChannelCommands(program: Command, cli: Cli): void {
  program.commandsGroup('Connect:');
  for (const name of PLATFORM_NAMES.toSorted()) {
    const title = `${name.charAt(0).toUpperCase()}${name.slice(1)}`;
    const command = program.command(name).description(`talk to Conductor in ${title}`);
    SETUP_COMMANDS[name]?.(command, cli);
    command
      .command('start')
      .description('turn it on in the hub, starting the hub if need be')
      .action(async () => (await import('../commands/channels.ts')).startChannel(cli, name));
    command
      .command('stop')
      .description('stop listening to it')
      .action(async () => (await import('../commands/channels.ts')).stopChannel(cli, name));
  }
  registerPeopleCommands(
    program.command('people').description('admit people, and say what they may use'),
    cli,
  );
}

function registerPeopleCommands(people: Command, cli: Cli): void {
  const importPeopleHandlers = (): Promise<typeof import('../commands/people.ts')> =>
    import('../commands/people.ts');
  people
    .command('list', { isDefault: true })
    .description('list everyone, what they may use, and who waits to be admitted')
    .option('--json', 'print JSON')
    .action(async (options) => (await importPeopleHandlers()).showPeople(cli, options));
  people
    .command('accept <code>')
    .description('admit the stranger who was given this code')
    .option('--name <name>', 'what to call them')
    .option('--as <person>', "make it another account of someone who is admitted, such as 'owner'")
    .action(async (code, options) => (await importPeopleHandlers()).acceptPairingCode(cli, code, options));
  people
    .command('link <person>')
    .description('make a one-time code that links another account to a person')
    .action(async (person) => (await importPeopleHandlers()).createLinkCode(cli, person));
  people
    .command('unlink <person> <platform>')
    .description("remove a person's Slack or Telegram account")
    .action(async (person, platform) => (await importPeopleHandlers()).unlinkAccount(cli, person, platform));
  people
    .command('grant <person> <plugin>')
    .description('let a member use a plugin with your account')
    .action(async (person, plugin) => (await importPeopleHandlers()).grantPlugin(cli, person, plugin));
  people
    .command('revoke <person> <plugin-or-tool>')
    .description('take back a grant, or an "always allow"')
    .action(async (person, name) => (await importPeopleHandlers()).revokePermission(cli, person, name));
  people
    .command('timezone <person> <zone>')
    .description("set a person's time zone, such as Europe/Paris")
    .action(async (person, timezone) =>
      (await importPeopleHandlers()).setPersonTimezone(cli, person, timezone),
    );
  people
    .command('remove <person>')
    .description("end a member's access")
    .action(async (person) => (await importPeopleHandlers()).removePerson(cli, person));
}
