import { TERMINAL_CHANNEL } from '../../../domain/channels/registry.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import {
  type ApprovalDecision,
  submitApprovalDecision,
} from '../../../services/approvals/submit-decision.ts';
import { listPendingApprovals } from '../../../store/approvals.ts';
import { getTurn } from '../../../store/turns.ts';
import type { Cli } from '../cli.ts';
import { EXIT_CODES, type OutputOptions, printResult, printToStderr } from '../output.ts';
import { formatApprovalRequest, toApprovalRequest } from '../terminal/approval-prompt.ts';
import { pollToolCall } from '../terminal/poll-tool-call.ts';
import { pollConversation } from './ask.ts';

export async function listApprovals(cli: Cli, options: OutputOptions): Promise<void> {
  const requests = (await listPendingApprovals((await cli.getContext()).db, OWNER_ID)).map(toApprovalRequest);
  printResult(
    options,
    requests,
    (pendingRequests) =>
      pendingRequests.map(formatApprovalRequest).join('\n\n') || 'Nothing waits for your approval.',
  );
}

export async function decideApproval(
  cli: Cli,
  decision: Omit<ApprovalDecision, 'personId'>,
  options: OutputOptions,
): Promise<void> {
  const context = await cli.getContext();
  const { call, alreadyDecidedText: alreadyDecidedMessage } = await submitApprovalDecision(
    context,
    await cli.getNotifier(),
    {
      ...decision,
      personId: OWNER_ID,
    },
  );
  if (alreadyDecidedMessage) printToStderr(alreadyDecidedMessage);
  await pollToolCall(cli, call.id, options);
  const matchesDecision = (call.status === 'denied') === (decision.choice === 'deny');
  if (call.status === 'denied' || !matchesDecision)
    process.exitCode = matchesDecision ? 0 : EXIT_CODES.failed;

  // The `ask` command that started this turn has exited, so print the rest of its output here.
  const { channel, replyTo } = await getTurn(context.db, call.turnId);
  if (!alreadyDecidedMessage && !options.json && channel === TERMINAL_CHANNEL && replyTo)
    await pollConversation(cli, replyTo, {});
}
