import type { Turn } from '../../domain/conversations/turn.ts';
import { isTerminalCallStatus, type ToolCall } from '../../domain/tool-calls/tool-call.ts';
import type { Catalog } from '../../domain/tools/plugin.ts';
import { MASKED_VALUE, maskSecretArgs } from '../../domain/tools/tool.ts';
import { type Db, withTransaction } from '../../store/database.ts';
import { listTurnMessages, updateMessage } from '../../store/messages.ts';
import {
  listFinishedTurnToolCalls,
  listOwnAndStoppedToolCalls,
  listTurnToolCalls,
  updateToolCall,
} from '../../store/tool-calls.ts';

/** Values such as "true" and "production" also occur in unrelated text, so their copies are not redacted. */
const COMMON_VALUE_PATTERN = /^(.{0,5}|[a-z]{0,12})$/;

/**
 * Erases the secret arguments of a finished turn. Until then the model may need them to retry a failed call.
 * No activity runs when a turn is stopped, so this also covers the conversation's stopped turns.
 */
export async function eraseSecretArgs(db: Db, catalog: Catalog, turn: Turn): Promise<void> {
  if (turn.status === 'running' || turn.status === 'paused') return;
  await eraseListedCalls(db, catalog, (toolNames) => listOwnAndStoppedToolCalls(db, turn, toolNames));
}

/** Erases the secret arguments of every finished turn. Scans all tool calls. */
export function eraseAllSecretArgs(db: Db, catalog: Catalog): Promise<void> {
  return eraseListedCalls(db, catalog, (toolNames) => listFinishedTurnToolCalls(db, toolNames));
}

async function eraseListedCalls(
  db: Db,
  catalog: Catalog,
  listCalls: (toolNames: readonly string[]) => Promise<ToolCall[]>,
): Promise<void> {
  const tools = catalog.all.flatMap((plugin) => plugin.tools).filter((tool) => tool.secretArgs);
  if (tools.length === 0) return;
  const calls = await listCalls(tools.map(({ name }) => name));
  for (const call of calls.filter(({ status }) => isTerminalCallStatus(status))) {
    const { secretArgs = [] } = tools.find(({ name }) => name === call.tool) ?? {};
    await eraseCallSecrets(db, call, secretArgs);
  }
}

async function eraseCallSecrets(db: Db, call: ToolCall, secretArgs: readonly string[]): Promise<void> {
  const input = Object(call.input);
  const secrets = secretArgs
    .flatMap((name) => collectLeafValues(input[name]))
    .filter((text) => text !== MASKED_VALUE);
  if (secrets.length === 0) return;
  const distinctiveSecrets = secrets.filter((secret) => !COMMON_VALUE_PATTERN.test(secret));
  await withTransaction(db, async (tx) => {
    await updateToolCall(tx, call.id, {
      input: maskSecretArgs({ secretArgs }, input),
      resolvedArgs: call.resolvedArgs && maskSecretArgs({ secretArgs }, call.resolvedArgs),
    });
    await eraseSecretCopies(tx, call.turnId, (text) =>
      distinctiveSecrets.reduce((redacted, secret) => redacted.replaceAll(secret, MASKED_VALUE), text),
    );
  });
}

function collectLeafValues(value: unknown): string[] {
  if (value === undefined || value === null) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(collectLeafValues) : [`${value as string}`];
}

/** Redacts the turn's calls and messages, which contain the source of the secret and any repetitions. */
async function eraseSecretCopies(db: Db, turnId: string, redact: (text: string) => string): Promise<void> {
  const redactStrings = <T>(value: T): T =>
    JSON.parse(JSON.stringify(value), (_, leaf: unknown) => (typeof leaf === 'string' ? redact(leaf) : leaf));
  for (const { id, status, input, resolvedArgs, result } of await listTurnToolCalls(db, turnId)) {
    if (isTerminalCallStatus(status))
      await updateToolCall(db, id, redactStrings({ input, resolvedArgs, result }));
  }
  for (const { id, text, metadata } of await listTurnMessages(db, turnId)) {
    // The provider's own form of a model step also contains the arguments.
    await updateMessage(db, id, { text: redact(text), metadata: { ...metadata, providerData: undefined } });
  }
}
