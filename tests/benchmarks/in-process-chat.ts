// A temporary home directory with every plugin enabled. Model steps run in this process against a fake model.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ActivityContext } from '../../activities/activity-context.ts';
import { callModel } from '../../activities/model/call-model.ts';
import { compactWindow } from '../../activities/model/compact-window.ts';
import { generateId } from '../../domain/ids.ts';
import { OWNER_ID } from '../../domain/person.ts';
import { openAppContext } from '../../services/app-context.ts';
import { claimNextTurn } from '../../services/conversations/claim-turn.ts';
import { listConfiguredModels } from '../../services/models/configured-models.ts';
import { findOrCreateConversation } from '../../store/conversations.ts';
import { insertMessage } from '../../store/messages.ts';
import { createToolExecutionContext } from '../../workers/contexts.ts';
import { startFakeModel } from '../fakes/model.ts';

const homeDirectory = mkdtempSync(join(tmpdir(), 'conductor-bench-'));
const model = await startFakeModel({ respond: () => ({ text: 'Done.' }) });
const context = await openAppContext({ ...model.env, CONDUCTOR_HOME: homeDirectory });
const getModels = () => listConfiguredModels(context);
const activityContext = {
  ...createToolExecutionContext(context),
  getModels,
  getFastModel: async () => (await getModels())[0],
} as ActivityContext;
context.config.set(
  'plugins.enabled',
  (await activityContext.getCatalog()).all.map(({ name }) => name),
);
context.config.set('security.system_commands', true);
context.config.set('security.filesystem_access.enabled', true);
context.config.set('ai.budget.person_tokens', null);

export const catalog = await activityContext.getCatalog();

/** Runs a turn and returns the request that the model received. */
export async function captureModelRequest(address: string, text: string) {
  const conversationAddress = { channel: 'bench', address, audience: 'private', personId: OWNER_ID } as const;
  const { id: conversationId } = await findOrCreateConversation(context.db, conversationAddress);
  await insertMessage(context.db, {
    key: generateId(),
    conversationId,
    role: 'user',
    personId: OWNER_ID,
    text,
  });
  const { turn } = await claimNextTurn(context.db, conversationId);
  const attempt = { number: 1, signal: new AbortController().signal };
  if ((await callModel(activityContext, attempt, turn!)).needsCompaction)
    await compactWindow(activityContext, attempt, turn!);
  return model.requests.splice(0)[0]!;
}

/** Returns the mean CPU time of `operation`, which depends little on system load. */
export async function measureCpuMs(runCount: number, operation: () => unknown) {
  const before = process.cpuUsage();
  for (let runIndex = 0; runIndex < runCount; runIndex++) await operation();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000 / runCount;
}

export async function closeChat() {
  model.close();
  await context.db.destroy();
  rmSync(homeDirectory, { recursive: true });
}
