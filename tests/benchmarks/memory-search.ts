// Times memory and conversation search on both databases: node tests/benchmarks/memory-search.ts [entries]
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sql } from 'kysely';
import type { CallerScope } from '../../domain/memory.ts';
import { forgetMemory } from '../../services/memory/forget-memory.ts';
import { findRelevantMemoryIds, searchMemories } from '../../services/memory/memory-search.ts';
import { searchMessages } from '../../services/memory/message-search.ts';
import { type Db, openDatabase } from '../../store/database.ts';
import { toMemoryRow } from '../../store/memories.ts';
import { startPostgres } from '../support/postgres.ts';
import { computeMedian, measureDurations, roundMetric } from './harness/timing.ts';

const ENTRY_COUNT = Number(process.argv[2] ?? 100_000);
const BATCH_SIZE = 1000;
const caller: CallerScope = {
  personId: 'owner',
  audience: 'private',
  conversationId: null,
  turnId: '',
  callId: '',
};

/**
 * Each sentence has 12 words from a Zipf-distributed vocabulary of 20,000: `w1` occurs in over half of them.
 */
function generateSentences() {
  let state = 1;
  const generateWord = () => {
    state = (state * 48_271) % 2_147_483_647;
    return `w${Math.floor(20_000 ** (state / 2_147_483_647))}`;
  };
  return Array.from(
    { length: ENTRY_COUNT },
    (_, index) => `${Array.from({ length: 12 }, generateWord).join(' ')} n${index}`,
  );
}

async function seedDatabase(db: Db) {
  const conversation = {
    id: 'conversation',
    channel: 'terminal',
    address: 'chat',
    personId: 'owner',
    lastSeq: ENTRY_COUNT,
  };
  await db
    .insertInto('conversations')
    .values({ ...conversation, audience: 'private' })
    .execute();
  const sentences = generateSentences();
  for (let start = 0; start < ENTRY_COUNT; start += BATCH_SIZE) {
    const texts = sentences.slice(start, start + BATCH_SIZE);
    const memories = texts.map((text) =>
      toMemoryRow('owner', { text, category: 'general', importance: 0.5, tags: [], untrusted: false }),
    );
    await db.insertInto('memories').values(memories).execute();
    const message = {
      conversationId: 'conversation',
      role: 'user',
      personId: 'owner',
      outside: 0,
      createdAt: 0,
    } as const;
    await db
      .insertInto('messages')
      .values(texts.map((text, index) => ({ ...message, text, key: text, seq: start + index + 1 })))
      .execute();
  }
}

const measureMedianMs = async (runCount: number, operation: (runNumber: number) => Promise<unknown>) =>
  roundMetric(computeMedian(await measureDurations(runCount, (runNumber) => operation(runNumber + 1))));

async function measureSearches(url?: string) {
  const homeDirectory = mkdtempSync(join(tmpdir(), 'conductor-benchmark-'));
  const db = await openDatabase({ homeDirectory, env: { CONDUCTOR_DATABASE_URL: url } });
  try {
    await seedDatabase(db);
    const firstSearchMs = await measureMedianMs(1, () => searchMessages(db, caller, 'w500', 5));
    // Autovacuum would run ANALYZE within a minute.
    if (url) await sql`analyze`.execute(db);
    if ((await searchMemories(db, 'owner', 'n7')).length !== 1)
      throw new Error('Expected exactly one memory to match "n7".');
    return {
      'memory, rare words': await measureMedianMs(21, (runNumber) =>
        searchMemories(db, 'owner', `w${5000 + runNumber} w${900 + runNumber}`),
      ),
      'memory, commonest words': await measureMedianMs(21, () => searchMemories(db, 'owner', 'w1 w2 w3')),
      'recall into a turn': await measureMedianMs(21, (runNumber) =>
        findRelevantMemoryIds(
          db,
          'owner',
          `w${20 + runNumber} w${200 + runNumber} w${2000 + runNumber} w9000 other words`,
          5,
        ),
      ),
      'conversations, first search': firstSearchMs,
      'conversations, later searches': await measureMedianMs(21, (runNumber) =>
        searchMessages(db, caller, `w${900 + runNumber} w40`, 5),
      ),
      forget: await measureMedianMs(21, (runNumber) => forgetMemory(db, 'owner', runNumber)),
    };
  } finally {
    await db.destroy();
    rmSync(homeDirectory, { recursive: true });
  }
}

console.log(`Median milliseconds over ${ENTRY_COUNT} entries of one person`);
console.log('SQLite', await measureSearches());
const postgres = await startPostgres();
if (!postgres) throw new Error('PostgreSQL was not found.');
console.log('PostgreSQL', await measureSearches(postgres.url).finally(() => postgres.stop()));
