import { z } from 'zod';
import { SUMMARY_PROMPT } from '../../domain/conversations/summary.ts';
import type { Audience } from '../../domain/conversations/turn.ts';
import { OWNER_ID } from '../../domain/person.ts';
import { buildCatalog } from '../../domain/tools/catalog.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { defineTool, type Tool } from '../../domain/tools/tool.ts';
import { createMemoryPlugin } from '../../plugins/memory.ts';
import { createToolboxPlugin } from '../../plugins/toolbox.ts';
import { submitApprovalDecision } from '../../services/approvals/submit-decision.ts';
import { stopConversation } from '../../services/conversations/stop-conversation.ts';
import { createMemoryService } from '../../services/memory/memory-service.ts';
import { createMetaToolService } from '../../services/tool-calls/meta-tool-service.ts';
import { findOrCreateConversation, getConversation } from '../../store/conversations.ts';
import type { Db } from '../../store/database.ts';
import { insertMessage, type NewMessage } from '../../store/messages.ts';
import { insertMember } from '../../store/people.ts';
import type { FakeModelOptions, RecordedRequest } from '../fakes/model.ts';
import { startStrictFakeModel } from './model-harness.ts';
import { followCommands } from './model-scripts.ts';
import { createTempContext, type TempContextOptions } from './temp-context.ts';
import { createWorkflowHarness } from './workflow-harness.ts';

export const isSummaryRequest = (request: RecordedRequest) => request.system === SUMMARY_PROMPT;
export const getRequestText = (request: RecordedRequest) =>
  request.messages.map(({ text }) => text).join('\n');

/** A public plugin whose tools take `{text, times}` and by default return `text` repeated `times` times. */
export function createTestPlugin(
  name: string,
  tools: Record<string, Partial<Tool>>,
  overrides: Partial<Plugin> = {},
): Plugin {
  const echo = defineTool({
    name: 'echo',
    description: 'A tool.',
    input: z.object({ text: z.string().default('ok'), times: z.int().default(1) }),
    effect: 'read',
    run: ({ text, times }) => text.repeat(times),
  });
  const definedTools = Object.entries(tools).map(([tool, toolOverrides]) => ({
    ...echo,
    name: tool,
    ...toolOverrides,
  }));
  return {
    name,
    description: '',
    hints: [],
    access: 'public',
    enabledByDefault: true,
    tools: definedTools,
    ...overrides,
  };
}

export interface ChatHarnessOptions extends TempContextOptions, Partial<FakeModelOptions> {
  /** Replaces the built-in plugins. The toolbox and memory plugins are always included. */
  plugins?: Plugin[];
  audience?: Audience;
}

/** The production workflows and activities, on a real store and Temporal server, with a strict fake model. */
export async function createChatHarness(options: ChatHarnessOptions = {}) {
  const { plugins, provider, respond = followCommands, audience = 'private' } = options;
  const model = await startStrictFakeModel({ provider, respond });
  const context = await createTempContext({ ...options, env: { ...model.env, ...options.env } });
  const { db } = context;
  const { activityContext, startWorker, waitUntilIdle, getHooks } = await createWorkflowHarness(context);
  const { temporal } = activityContext;
  if (plugins) {
    const corePlugins = [
      createToolboxPlugin(createMetaToolService(context, () => activityContext.getCatalog())),
      createMemoryPlugin(createMemoryService(db)),
    ];
    const catalog = buildCatalog([...corePlugins, ...plugins], context.config.getSettings());
    activityContext.getCatalog = async () => catalog;
  }
  let messageCount = 0;

  /** The operations of `personId` on the existing conversation `id`. */
  function createConversationDriver(id: string, personId: string) {
    /** Stores a message, and sends no signal. */
    const storeMessage = (text: string, overrides: Partial<NewMessage> = {}) =>
      insertMessage(db, {
        key: `test:${++messageCount}`,
        conversationId: id,
        role: 'user',
        personId,
        text,
        ...overrides,
      });

    /** Stores a message and signals the workflow, without waiting for the turn. */
    async function sendMessage(...message: Parameters<typeof storeMessage>) {
      await storeMessage(...message);
      await temporal.signalInbox(id);
    }

    /** Waits until the workflows are idle, and returns the conversation's last outbox text. */
    async function waitForReply() {
      await waitUntilIdle();
      return (await listOutboxTexts(db, id)).at(-1) ?? '';
    }

    /** Decides the oldest waiting call as its approver, and waits for the reply. Returns '' if no call waits. */
    async function decideApproval(isApproved: boolean) {
      const call = (await listToolCalls(db)).find(({ status }) => status === 'waiting');
      if (!call) return '';
      const choice = isApproved ? 'approve' : 'deny';
      await submitApprovalDecision(context, temporal, {
        callId: call.id,
        personId: call.approverId!,
        choice,
      });
      return waitForReply();
    }

    return {
      id,
      hooks: getHooks(id),
      storeMessage,
      sendMessage,
      waitForReply,
      decideApproval,
      sendAndWait: (...message: Parameters<typeof storeMessage>) =>
        sendMessage(...message).then(waitForReply),
      /** Stops the open turns as `/stop` does, without waiting for the workflows. */
      stopTurns: () => stopConversation(db, temporal, id),
      getConversation: () => getConversation(db, id),
    };
  }

  async function startConversation(address: string, personId: string, channel = 'test') {
    const ownerId = audience === 'private' ? personId : null;
    const { id } = await findOrCreateConversation(db, { channel, address, audience, personId: ownerId });
    return createConversationDriver(id, personId);
  }

  return {
    ...(await startConversation('owner', OWNER_ID)),
    ...context,
    activityContext,
    model,
    startConversation,
    createConversationDriver,
    startWorker,
    waitUntilIdle,
    getLastRequest: () => model.requests.findLast((request) => !isSummaryRequest(request))!,
    addMember: (id: string, name = id) => insertMember(db, id, name),
  };
}

/** Oldest first. Without `conversationId`, lists the texts of every conversation. */
export async function listOutboxTexts(db: Db, conversationId?: string) {
  const query = db.selectFrom('outbox').select('text').orderBy('id');
  const rows = await (conversationId ? query.where('conversationId', '=', conversationId) : query).execute();
  return rows.map(({ text }) => text);
}

/** In the order in which the model made them. */
export function listToolCalls(db: Db) {
  return db
    .selectFrom('calls')
    .select(['id', 'turnId', 'tool', 'status', 'approverId'])
    .orderBy('messageId')
    .orderBy('position')
    .execute();
}
