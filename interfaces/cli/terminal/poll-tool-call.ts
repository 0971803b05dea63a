import { isTerminalCallStatus, type ToolCall } from '../../../domain/tool-calls/tool-call.ts';
import { getToolCall } from '../../../store/tool-calls.ts';
import type { Cli } from '../cli.ts';
import {
  EXIT_CODES,
  type OutputOptions,
  printResult,
  printToStderr,
  printToStdout,
  sanitizeForTerminal,
} from '../output.ts';
import {
  formatApprovalInstructions,
  formatApprovalRequest,
  promptForDecision,
  toApprovalRequest,
} from './approval-prompt.ts';
import { createPoller } from './poller.ts';

export interface ToolCallJson extends Pick<ToolCall, 'id' | 'tool' | 'status' | 'result'> {}

export function toToolCallJson({ id, tool, status, result }: ToolCall): ToolCallJson {
  return { id, tool, status, result };
}

/**
 * Polls until the call has a terminal status or its approval is deferred, prints it and sets the exit code.
 */
export async function pollToolCall(cli: Cli, callId: string, options: OutputOptions): Promise<void> {
  const { db } = await cli.getContext();
  const waitForNextPoll = createPoller(cli);
  const canPrompt = cli.isInteractive && !options.json;
  let call = await getToolCall(db, callId);
  for (; !isTerminalCallStatus(call.status); call = await getToolCall(db, callId)) {
    if (call.status === 'waiting' && !(canPrompt && (await promptForDecision(cli, toApprovalRequest(call)))))
      break;
    await waitForNextPoll();
  }

  if (call.status !== 'done')
    process.exitCode = call.status === 'waiting' ? EXIT_CODES.waiting : EXIT_CODES.failed;
  const result = call.result ?? '';
  if (options.json) printResult(options, toToolCallJson(call), String);
  else if (call.status === 'done')
    process.stdout.write(`${process.stdout.isTTY ? sanitizeForTerminal(result) : result}\n`);
  else if (call.status !== 'waiting') printToStderr(result);
  else
    printToStdout(
      `${canPrompt ? '' : `${formatApprovalRequest(toApprovalRequest(call))}\n`}${formatApprovalInstructions(callId)}`,
    );
}
