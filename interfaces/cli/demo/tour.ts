import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConductorError } from '../../../domain/errors.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import { getHubStatus } from '../../../infrastructure/control/client.ts';
import { submitApprovalDecision } from '../../../services/approvals/submit-decision.ts';
import { getTerminalConversation } from '../../../services/conversations/delivery-targets.ts';
import { ensureHub } from '../background-hub.ts';
import type { Cli } from '../cli.ts';
import {
  type ApprovalRequest,
  formatApprovalRequest,
  promptForDecision,
  toApprovalRequest,
} from '../terminal/approval-prompt.ts';
import { ConversationFeed, sendTerminalMessage } from '../terminal/conversation-feed.ts';
import { createPoller } from '../terminal/poller.ts';
import { TerminalScreen } from '../terminal/screen.ts';
import { withTempHome } from './isolated-home.ts';
import { type ScriptMessage, type ScriptStep, startScriptedModelServer } from './scripted-model.ts';

const USER_MESSAGE = 'Split the 347.20 dinner bill between the 7 of us, and tell the team.';

/** Source of a regular user plugin. `team_post` appends to a file in the temporary home. */
const TEAM_PLUGIN_SOURCE = `import { appendFile } from 'node:fs/promises';

export default {
  name: 'team',
  description: 'A pretend team chat',
  tools: [{
    name: 'team_post',
    description: 'Post a message to the team',
    inputSchema: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
    requiresApproval: true,
    async execute({ text }) {
      await appendFile(new URL('../team.txt', import.meta.url), text + '\\n');
      return { success: true, data: 'Posted.' };
    },
  }],
};
`;

function getScriptedResponse(messages: readonly ScriptMessage[]): ScriptStep {
  const [calculationResult, postResult] = messages.filter((message) => message.role === 'tool');
  if (!calculationResult) return { tool: 'calc_math', input: { expression: '347.20 / 7' } };
  if (!postResult)
    return { tool: 'team_post', input: { text: `Dinner comes to ${calculationResult.content} each.` } };
  const wasPosted = messages.at(-1)?.content?.includes('Posted.');
  return {
    text: `(scripted) It is ${calculationResult.content} each, and ${wasPosted ? 'the team has been told' : 'I told nobody'}.`,
  };
}

export async function runTour(cli: Cli): Promise<void> {
  const screen = new TerminalScreen();
  screen.writeLine(
    'The model in this tour is scripted. The engine, the tools and the crash are real, in a scratch home.',
  );
  const model = await startScriptedModelServer(getScriptedResponse);
  try {
    await withTempHome(cli, model.env, (tempCli, homeDirectory) =>
      runTourSteps(tempCli, homeDirectory, screen),
    );
  } finally {
    model.close();
  }
  screen.writeLine('\nNext: `conductor ai setup` connects a real model, and `conductor chat` talks to it.');
}

async function runTourSteps(cli: Cli, homeDirectory: string, screen: TerminalScreen): Promise<void> {
  await mkdir(join(homeDirectory, 'plugins'));
  await writeFile(join(homeDirectory, 'plugins', 'team.mjs'), TEAM_PLUGIN_SOURCE);
  const { db } = await cli.getContext();
  const requests: ApprovalRequest[] = [];
  const feed = new ConversationFeed(db, (await getTerminalConversation(db, 'tour')).id, {
    onToolStart: (name) => screen.writeLine(`· ${name}`, 'dim'),
    onMessage: ({ text }) => screen.writeReply(text),
    onApprovalRequest: (call) => requests.push(toApprovalRequest(call)),
  });
  const waitForNextPoll = createPoller(cli);
  async function waitUntilIdle(): Promise<void> {
    while (await feed.pollUpdates()) await waitForNextPoll();
  }

  const { pid } = await ensureHub(cli);
  screen.writeLine(`\n1. You ask: ${USER_MESSAGE}`);
  await sendTerminalMessage(cli, 'tour', USER_MESSAGE);
  await waitUntilIdle();
  const [request] = requests;
  if (!request)
    throw new ConductorError('failed', 'The tour expected a request for approval, and none came.');
  screen.writeLine(formatApprovalRequest(request), 'yellow');

  screen.writeLine(`\n2. With that approval waiting, the hub (process ${pid}) is killed with -9.`);
  process.kill(pid, 'SIGKILL');
  while (await getHubStatus(homeDirectory)) await sleep(20);
  screen.writeLine(`It is back as process ${(await ensureHub(cli)).pid}.`);

  screen.writeLine('\n3. The request is still there.');
  if (!cli.isInteractive) {
    screen.writeLine('Nobody is at this terminal, so the tour approves it.');
    await submitApprovalDecision(await cli.getContext(), await cli.getNotifier(), {
      callId: request.id,
      personId: OWNER_ID,
      choice: 'approve',
    });
  } else if (!(await promptForDecision(cli, request)))
    return screen.writeLine('In a real home it would go on waiting.');
  await waitUntilIdle();
  const posts = (await readFile(join(homeDirectory, 'team.txt'), 'utf8').catch(() => ''))
    .split('\n')
    .filter(Boolean);
  screen.writeLine(`\nMessages that reached the pretend team: ${posts.length}. ${posts.join(' ')}`);
}
