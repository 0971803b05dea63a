import { generateId } from '../../domain/ids.ts';
import type { MissionRequest } from '../../domain/missions/mission.ts';
import { OWNER_ID } from '../../domain/person.ts';
import { WORKFLOW_START_OPTIONS } from '../../infrastructure/temporal/client.ts';
import { startMission } from '../../services/missions/lifecycle.ts';
import { getTurn } from '../../store/turns.ts';
import {
  type ChatHarnessOptions,
  createChatHarness,
  listOutboxTexts,
  listToolCalls,
} from './chat-harness.ts';

/** A chat harness with functions that start the mission and proactive cycle workflows. */
export async function createBackgroundHarness(options: ChatHarnessOptions) {
  const chat = await createChatHarness({
    ...options,
    config: { telegram: { owner_id: 1 }, ...options.config },
  });
  const { db } = chat;
  const { temporal } = chat.activityContext;

  return {
    ...chat,
    /** Runs a mission until it has finished or waits only for approvals, and returns its id. */
    async runMission(objective: string, overrides: Partial<MissionRequest> = {}) {
      const origin = { conversationId: chat.id, channel: 'test', audience: 'private' } as const;
      const id = generateId();
      await startMission(db, temporal, {
        id,
        personId: OWNER_ID,
        objective,
        origin,
        hasUntrustedInput: false,
        ...overrides,
      });
      await chat.waitUntilIdle();
      return id;
    },
    /** Runs a forced cycle, and returns a driver for its conversation if it started a turn. */
    async runCycle() {
      const workflowId = `cycle-${generateId()}`;
      await temporal.client.workflow.start('proactiveCycle', {
        ...WORKFLOW_START_OPTIONS,
        workflowId,
        args: [{ forced: true }],
      });
      await chat.waitUntilIdle();
      const { conversationId } = await getTurn(db, workflowId);
      return conversationId ? chat.createConversationDriver(conversationId, OWNER_ID) : undefined;
    },
    listOutboxTexts: () => listOutboxTexts(db),
    listCallStatuses: async (tool: string) =>
      (await listToolCalls(db)).filter((call) => call.tool === tool).map(({ status }) => status),
  };
}
