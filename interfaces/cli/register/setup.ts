import { Argument, type Command } from 'commander';
import { PROVIDER_NAMES } from '../../../domain/models/model.ts';
import { OAUTH_SERVICES } from '../../../domain/tools/oauth.ts';
import type { Cli } from '../cli.ts';

export function registerAiCommands(program: Command, cli: Cli): void {
  const ai = program.command('ai').helpGroup('Set up:').description('set up, switch or test the model');
  const addModelCommand = (name: string): Command =>
    ai
      .command(name)
      .addArgument(new Argument('[provider]').choices(PROVIDER_NAMES))
      .argument('[model]')
      .option('--base-url <url>', "the server's address")
      .option('--no-test', 'save without trying the model');

  addModelCommand('setup')
    .description('choose a provider and a model, and store its key')
    .option('--key-stdin', 'read the API key from standard input')
    .option('--fallback', 'add it to the models that stand in when the primary fails')
    .action(async (provider, model, options) => {
      await (await import('../commands/ai.ts')).setUpModel(cli, { provider, model, ...options });
    });
  addModelCommand('switch')
    .description('use another model from the next message on')
    .action(async (provider, model, options) => {
      await (await import('../commands/ai.ts')).setUpModel(cli, {
        provider,
        model,
        ...options,
        switching: true,
      });
    });
  ai.command('test')
    .description('send one small request to each configured model')
    .option('--json', 'print JSON')
    .action(async (options) => (await import('../commands/ai.ts')).testModels(cli, options));
}

export function registerAuthCommand(program: Command, cli: Cli): void {
  program
    .command('auth')
    .helpGroup('Set up:')
    .description('sign in to an account, and turn its plugins on')
    .addArgument(new Argument('<account>').choices(OAUTH_SERVICES))
    .option('-f, --file <file>', "the OAuth client's JSON file, from Google's console")
    .option('--client-id <id>', 'the client id of your Spotify or X app')
    .option('--gemini', 'also let Gemini use the Google sign-in')
    .option('--no-browser', 'only print the address to open')
    .action(async (account, options) => {
      await (await import('../commands/auth.ts')).signInToAccount(cli, account, options);
    });
}

export function registerSetupCommands(program: Command, cli: Cli): void {
  program.commandsGroup('Set up:');
  program
    .command('setup')
    .description('one guided pass over everything')
    .action(async () => (await import('../commands/setup.ts')).runSetupWizard(cli));
  const service = program.command('service').description('run the hub under systemd or launchd');
  service
    .command('install')
    .description('start it now, and at every login')
    .action(async () => (await import('../commands/service.ts')).installService(cli));
  service
    .command('uninstall')
    .description('stop it, and remove the service')
    .action(async () => (await import('../commands/service.ts')).uninstallService(cli));
}
