import { ConductorError } from '../../domain/errors.ts';
import type { CallerScope, Memory, MemoryService } from '../../domain/memory.ts';
import { type Db, withTransaction } from '../../store/database.ts';
import {
  findReferencedMemoryId,
  listMemories,
  listMemoriesByIds,
  recordMemoryReferences,
  saveMemory,
} from '../../store/memories.ts';
import { forgetMemory } from './forget-memory.ts';
import { searchMemories } from './memory-search.ts';
import { searchMessages } from './message-search.ts';

function requirePrivatePersonId({ personId, audience }: CallerScope): string {
  if (audience === 'private') return personId;
  throw new ConductorError('denied', 'Memories are private, and are not read in a group.', {
    hint: 'Ask in a private chat.',
  });
}

export function createMemoryService(db: Db): MemoryService {
  async function trackReturnedMemories({ callId }: CallerScope, memories: Memory[]): Promise<Memory[]> {
    await recordMemoryReferences(
      db,
      callId,
      memories.map(({ id }) => id),
    );
    return memories;
  }

  return {
    store: ({ callId, personId }, memory) =>
      withTransaction(db, async (tx) => {
        const existingId = await findReferencedMemoryId(tx, callId);
        if (existingId !== undefined) return existingId;
        const id = await saveMemory(tx, personId, memory);
        await recordMemoryReferences(tx, callId, [id], true);
        return id;
      }),
    async search(caller, query, limit, category) {
      const matches = await searchMemories(db, requirePrivatePersonId(caller), query, category);
      return trackReturnedMemories(caller, matches.slice(0, limit));
    },
    async list(caller, limit, filter) {
      const memories = await listMemories(db, requirePrivatePersonId(caller), limit, filter);
      return trackReturnedMemories(caller, memories);
    },
    async find(caller, id) {
      const memories = await listMemoriesByIds(db, [id], requirePrivatePersonId(caller));
      return (await trackReturnedMemories(caller, memories))[0];
    },
    forget: (caller, id) => forgetMemory(db, caller.personId, id),
    async searchMessages(caller, query, limit, signal) {
      const { messages, memoryIds } = await searchMessages(db, caller, query, limit, signal);
      await recordMemoryReferences(db, caller.callId, memoryIds);
      return messages;
    },
  };
}
