import type { z } from 'zod';
import type { Db } from './database.ts';

export async function readState<T>(db: Db, key: string, schema: z.ZodType<T>): Promise<T | undefined> {
  const row = await db.selectFrom('state').select('value').where('key', '=', key).executeTakeFirst();
  return row && schema.parse(JSON.parse(row.value));
}

export async function writeState(db: Db, key: string, state: unknown): Promise<void> {
  const value = JSON.stringify(state);
  await db
    .insertInto('state')
    .values({ key, value })
    .onConflict((conflict) => conflict.column('key').doUpdateSet({ value }))
    .execute();
}

export async function deleteState(db: Db, key: string): Promise<void> {
  await db.deleteFrom('state').where('key', '=', key).execute();
}
