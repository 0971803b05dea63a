import { type Selectable, type SelectQueryBuilder, sql } from 'kysely';
import type { TranscriptCall, TranscriptEntry } from '../domain/conversations/transcript.ts';
import { MAX_TOOL_RESULT_LENGTH } from '../domain/tools/meta-tools.ts';
import type { Db } from './database.ts';
import { decodeMetadata } from './messages.ts';
import type { Tables } from './schema/index.ts';

type MessageIdQuery = SelectQueryBuilder<Tables, 'messages', { id: number }>;

function selectMessageIds(db: Db, conversationId: string): MessageIdQuery {
  return db.selectFrom('messages').select('id').where('conversationId', '=', conversationId);
}

/**
 * Loads the model's context window, oldest first. It includes every message of the running turn, because the
 * window may have advanced while the turn awaited an approval.
 */
export function loadWindow(db: Db, conversationId: string): Promise<TranscriptEntry[]> {
  const start = db.selectFrom('conversations').select('windowStart').where('id', '=', conversationId);
  const running = db
    .selectFrom('turns')
    .select('id')
    .where('status', '=', 'running')
    .where('conversationId', '=', conversationId);
  const runningTurnMessages = db
    .selectFrom('messages')
    .select('id')
    .where('turnId', 'in', running)
    .where('seq', 'is not', null);
  return loadEntries(
    db,
    selectMessageIds(db, conversationId).where('seq', '>=', start).unionAll(runningTurnMessages),
  );
}

/** Loads the entries with `start <= seq < end`. */
export function loadTranscriptRange(
  db: Db,
  conversationId: string,
  start: number,
  end: number,
): Promise<TranscriptEntry[]> {
  return loadEntries(
    db,
    selectMessageIds(db, conversationId).where('seq', '>=', start).where('seq', '<', end),
  );
}

async function loadEntries(db: Db, ids: MessageIdQuery): Promise<TranscriptEntry[]> {
  const messages = await db
    .selectFrom('messages')
    .leftJoin('people', 'people.id', 'messages.personId')
    .select([
      'messages.id',
      'seq',
      'messages.role',
      'turnId',
      'personId',
      'callId',
      'text',
      'extras',
      'outside',
    ])
    .select(['messages.createdAt', 'people.name as author'])
    .where('messages.id', 'in', ids)
    .orderBy('seq')
    .execute();
  const proposedCallIds = db.selectFrom('calls').select('id').where('messageId', 'in', ids);
  const reportedCallIds = db.selectFrom('messages').select('callId as id').where('id', 'in', ids);
  const calls = await db
    .selectFrom('calls')
    .select(['id', 'messageId', 'tool', 'input', 'effect', 'status', 'verdict', 'outside'])
    // Selects one character beyond the display limit, to detect truncation.
    .select(sql<string | null>`substr(result, 1, ${sql.lit(MAX_TOOL_RESULT_LENGTH + 1)})`.as('result'))
    .where('id', 'in', proposedCallIds.unionAll(reportedCallIds.$castTo<{ id: string }>()))
    .orderBy('position')
    .execute();

  // `Object.assign` is many times faster than a spread followed by more fields.
  return messages.map((message) =>
    Object.assign(decodeMetadata(message.extras), {
      seq: message.seq ?? 0,
      role: message.role,
      turnId: message.turnId,
      personId: message.personId,
      author: message.author,
      text: message.text,
      untrusted: message.outside === 1,
      createdAt: message.createdAt,
      calls: calls
        .filter((call) => call.messageId === message.id || call.id === message.callId)
        .map(toTranscriptCall),
    }),
  );
}

type TranscriptCallRow = Pick<
  Selectable<Tables['calls']>,
  'id' | 'tool' | 'input' | 'effect' | 'status' | 'verdict' | 'result' | 'outside'
>;

function toTranscriptCall({
  id,
  tool,
  input,
  effect,
  status,
  verdict,
  result,
  outside,
}: TranscriptCallRow): TranscriptCall {
  return {
    id,
    tool,
    effect,
    status,
    result,
    input: JSON.parse(input),
    requiredApproval: verdict === 'ask',
    untrusted: outside === 1,
  };
}

const MAX_SESSION_CALLS = 30;

/**
 * Loads the latest results returned to an MCP `session`, oldest first: the input its client is known to have.
 */
export async function loadSessionTranscript(db: Db, session: string): Promise<TranscriptEntry[]> {
  // A direct call has the same ID as its turn. With a join, the query planner may scan every completed call.
  const latestCallIds = db
    .selectFrom('turns')
    .select('id')
    .where('session', '=', session)
    .where(
      (turn) => turn.selectFrom('calls').select('status').whereRef('calls.id', '=', 'turns.id'),
      '=',
      'done',
    )
    .orderBy('createdAt', 'desc')
    .limit(MAX_SESSION_CALLS);
  const calls = await db
    .selectFrom('calls')
    .select(['id', 'tool', 'input', 'effect', 'status', 'verdict', 'result', 'outside', 'createdAt'])
    .where('id', 'in', latestCallIds)
    .orderBy('createdAt')
    .execute();
  return calls.map(({ createdAt, ...call }, seq) => ({
    seq,
    createdAt,
    role: 'assistant',
    turnId: call.id,
    personId: null,
    author: null,
    text: '',
    untrusted: false,
    // The client receives the result directly, even if the call required approval.
    calls: [{ ...toTranscriptCall(call), requiredApproval: false }],
  }));
}
