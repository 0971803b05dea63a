import { sql } from 'kysely';
import { getProcessUsage } from '../harness/process-tree.ts';
import { computeMedian, measureDuration, measureDurations } from '../harness/timing.ts';
import { runCheckedCommand } from '../measures/commands.ts';
import type { Conductor } from '../subjects/conductor.ts';
import type { LoadScenario } from './load-scenario.ts';

const TURN_BATCH_SIZE = 5000;

/**
 * Inserts finished turns before the conversation's window. Each has two messages, a call and a sent reply.
 */
function insertTurnBatch({ db }: Conductor, conversationId: string, firstIndex: number) {
  const numbersCte = sql`with recursive numbers(n) as (select cast(${firstIndex} as integer) union all select n + 1 from numbers where n + 1 < ${firstIndex + TURN_BATCH_SIZE})`;
  const messageText = sql`'Tell me about topic' || (n % 997) || ' and subject' || (n % 9973) || ', in a few plain words'`;
  const lastSeq = sql`(select "lastSeq" from conversations where id = ${conversationId})`;
  return db.transaction().execute(async (tx) => {
    await sql`${numbersCte} insert into turns (id, kind, "personId", channel, audience, "conversationId", "replyTo", status, round, "createdAt", "finishedAt")
      select 'old' || n, 'chat', 'owner', 'telegram', 'private', ${conversationId}, ${conversationId}, 'done', 1, ${Date.now()}, ${Date.now()} from numbers`.execute(
      tx,
    );
    await sql`${numbersCte}, roles(role, seq_offset) as (values ('user', 1), ('assistant', 2))
      insert into messages (key, "conversationId", seq, role, "turnId", "personId", text, outside, "createdAt")
      select role || n, ${conversationId}, ${lastSeq} + 2 * (n - ${firstIndex}) + seq_offset, role, 'old' || n, 'owner', ${messageText}, 0, ${Date.now()} from numbers, roles`.execute(
      tx,
    );
    await sql`${numbersCte} insert into calls (id, "turnId", position, tool, input, tainted, status, result, "createdAt")
      select 'old' || n, 'old' || n, 0, 'hash_text', '{}', 0, 'done', 'A result', ${Date.now()} from numbers`.execute(
      tx,
    );
    await sql`${numbersCte} insert into outbox (key, "conversationId", kind, "turnId", text, buttons, status, "createdAt")
      select 'old' || n, ${conversationId}, 'reply', 'old' || n, ${messageText}, '[]', 'sent', ${Date.now()} from numbers`.execute(
      tx,
    );
    await sql`update conversations set "lastSeq" = "lastSeq" + ${2 * TURN_BATCH_SIZE}, "windowStart" = "lastSeq" + ${2 * TURN_BATCH_SIZE + 1},
      "summaryEnd" = "lastSeq" + ${2 * TURN_BATCH_SIZE + 1} where id = ${conversationId}`.execute(tx);
  });
}

/** Stores `size` messages in one conversation and times turns in it. */
export const messagesLoad: LoadScenario = {
  sizes: [10_000, 100_000, 1_000_000],
  async measureSize(size, fixture, conductor) {
    const chat = { user: Number(conductor.env.TELEGRAM_OWNER_ID) };
    await fixture.runTask(chat);
    const query = conductor.db
      .selectFrom('conversations')
      .select('id')
      .where('address', '=', String(chat.user));
    const { id } = await query.executeTakeFirstOrThrow();
    const storedCount = this.sizes[this.sizes.indexOf(size) - 1] ?? 0;
    for (let turn = storedCount / 2; turn < size / 2; turn += TURN_BATCH_SIZE)
      await insertTurnBatch(conductor, id, turn);

    const restartMs = await measureDuration(() =>
      conductor.killAndRestart().then(() => fixture.runTask(chat)),
    );
    const turnDurations = await measureDurations(15, () => fixture.runTask(chat, conductor.threeToolTask));
    const calls = [{ name: 'search_past_conversations', input: { query: 'subject4242' } }];
    const [first, ...later] = await measureDurations(4, () =>
      fixture.runTask(chat, { calls, resultPattern: /subject4242/ }),
    );
    return {
      'kill -9 to the next answer, ms': restartMs,
      '3-tool turn, ms': computeMedian(turnDurations),
      'First turn that searches them, ms': first!,
      'Later ones, ms': computeMedian(later),
      '/status, ms': await measureDuration(() => fixture.sendAndWaitForText(chat, '/status', /model calls/)),
      'conductor status, ms': await measureDuration(() => runCheckedCommand(conductor, 'status')),
      'conductor runs, ms': await measureDuration(() => runCheckedCommand(conductor, 'runs')),
      'Memory, MiB': getProcessUsage(conductor.getPids()).mib,
      'Store, MB': conductor.getStorageBytes().store / 1e6,
    };
  },
};
