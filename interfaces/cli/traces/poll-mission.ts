import { setTimeout as sleep } from 'node:timers/promises';
import { TERMINAL_CHANNEL } from '../../../domain/channels/registry.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import { submitApprovalDecision } from '../../../services/approvals/submit-decision.ts';
import { acknowledgeTurnMessages } from '../../../services/conversations/outbox-reader.ts';
import { loadRunRecord, type RunRecord } from '../../../services/traces/run-record.ts';
import { listTurnOutboxMessages } from '../../../store/outbox.ts';
import { listRunToolCalls } from '../../../store/tool-calls.ts';
import type { Cli } from '../cli.ts';
import { EXIT_CODES, type OutputOptions, printResult, printToStderr, printToStdout } from '../output.ts';
import {
  formatApprovalInstructions,
  formatApprovalRequest,
  promptForDecision,
  toApprovalRequest,
} from '../terminal/approval-prompt.ts';
import { createPoller } from '../terminal/poller.ts';
import { formatExcerpt } from './timeline.ts';

const POLL_INTERVAL_MS = 200;

/**
 * Prints a mission's stage events as they occur, then its report. With `options.demo`, auto-approves
 * requests.
 */
export async function pollMission(
  cli: Cli,
  id: string,
  options: OutputOptions & { readonly demo?: boolean },
): Promise<void> {
  const context = await cli.getContext();
  const { db } = context;
  const catalog = await cli.host.loadCatalog(context);
  const printedKeys = new Set<string>();
  const markIfNew = (key: string): boolean => !printedKeys.has(key) && Boolean(printedKeys.add(key));
  const waitForNextPoll = createPoller(cli);
  let record: RunRecord;
  do {
    await Promise.all([waitForNextPoll(), sleep(POLL_INTERVAL_MS)]);
    record = await loadRunRecord(db, catalog, id, OWNER_ID);
    const lines = (record.stages ?? []).flatMap(({ name, events }) =>
      events.map((event) => `${name.padEnd(20)} ${formatExcerpt(event)}`),
    );
    for (const line of lines.filter(markIfNew)) printToStderr(line);

    const waitingCalls = (await listRunToolCalls(db, id)).filter(
      (call) => call.status === 'waiting' && call.approverId === OWNER_ID,
    );
    for (const request of waitingCalls.filter((call) => markIfNew(call.id)).map(toApprovalRequest)) {
      if (options.demo) {
        printToStderr(`${formatApprovalRequest(request)}\nThis is a demo, so it is approved for you.`);
        await submitApprovalDecision(context, await cli.getNotifier(), {
          callId: request.id,
          personId: OWNER_ID,
          choice: 'approve',
        });
      } else if (!cli.isInteractive || options.json)
        printToStderr(`${formatApprovalRequest(request)}\n${formatApprovalInstructions(request.id)}`);
      else if (!(await promptForDecision(cli, request)))
        printToStderr(formatApprovalInstructions(request.id));
    }
  } while (record.finishedAt === null);

  const reply = (await listTurnOutboxMessages(db, id)).at(-1);
  if (reply && record.channel === TERMINAL_CHANNEL)
    await acknowledgeTurnMessages(db, reply.conversationId, id);
  if (record.status !== 'done') process.exitCode = EXIT_CODES.failed;
  const text = record.status === 'stopped' ? 'The mission was cancelled.' : (reply?.text ?? '');
  if (options.json) printResult(options, { ...record, report: text, demo: options.demo ?? false }, String);
  else printToStdout(`\n${text}\n\n\`conductor inspect ${id}\` shows how it went.`);
}
