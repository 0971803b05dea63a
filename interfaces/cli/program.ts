import { Command, CommanderError } from 'commander';
import { toConductorError } from '../../domain/errors.ts';
import { VERSION } from '../../infrastructure/version.ts';
import { Cli } from './cli.ts';
import type { CliHost } from './host.ts';
import { EXIT_CODES, rewriteCommandHints } from './output.ts';
import { registerApprovalCommands } from './register/approvals.ts';
import { registerChannelCommands } from './register/channels.ts';
import { registerConversationCommands } from './register/conversation.ts';
import { registerExtensionCommands } from './register/extensions.ts';
import { registerHubCommands, registerProactiveCommands } from './register/hub.ts';
import { registerMissionCommands } from './register/missions.ts';
import { registerOperationsCommands, registerReportCommands } from './register/operations.ts';
import { registerAiCommands, registerAuthCommand, registerSetupCommands } from './register/setup.ts';

/** Each function imports its command handlers lazily, which keeps `--help` fast. */
const COMMAND_REGISTRARS: readonly ((program: Command, cli: Cli) => void)[] = [
  registerSetupCommands,
  registerConversationCommands,
  registerApprovalCommands,
  registerHubCommands,
  registerProactiveCommands,
  registerMissionCommands,
  registerReportCommands,
  registerChannelCommands,
  registerExtensionCommands,
  registerAiCommands,
  registerAuthCommand,
  registerOperationsCommands,
];

export async function runCli(host: CliHost): Promise<never> {
  const cli = new Cli(host, process.env);
  const program = new Command('conductor')
    .description('An assistant that chains tools, asks before anything risky, and survives a crash.')
    .version(VERSION)
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();
  for (const registerCommands of COMMAND_REGISTRARS) registerCommands(program, cli);
  // A downstream process such as `head` may close the pipe early.
  process.stdout.on('error', () => process.exit());

  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode && EXIT_CODES.usage;
    else {
      process.stderr.write(`${rewriteCommandHints(toConductorError(error).messageWithHint)}\n`);
      process.exitCode = EXIT_CODES.failed;
    }
  }
  await cli.close();
  // Flush stdout and exit explicitly, because a plugin may have left a timer running.
  await new Promise((resolve) => process.stdout.write('', resolve));
  process.exit();
}
