import type { Command } from 'commander';
import type { Cli } from '../cli.ts';

export function registerApprovalCommands(program: Command, cli: Cli): void {
  program.commandsGroup('Decide:');
  program
    .command('approvals')
    .description('list what waits for your approval')
    .option('--json', 'print JSON')
    .action(async (options) => (await import('../commands/approvals.ts')).listApprovals(cli, options));
  program
    .command('approve <id>')
    .description('approve a request, and print what came of it')
    .option('--always', 'and do not ask about this tool again')
    .option('--json', 'print the call as JSON')
    .action(async (callId, options) =>
      (await import('../commands/approvals.ts')).decideApproval(
        cli,
        { callId, choice: options.always ? 'always' : 'approve' },
        options,
      ),
    );
  program
    .command('deny <id> [reason...]')
    .description('deny a request; the model is told the reason')
    .option('--json', 'print the call as JSON')
    .action(async (callId, reason, options) =>
      (await import('../commands/approvals.ts')).decideApproval(
        cli,
        { callId, choice: 'deny', reason: reason.join(' ') },
        options,
      ),
    );
}
