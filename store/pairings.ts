import type { Pairing } from '../domain/person.ts';
import type { Db } from './database.ts';

export function listPendingPairings(db: Db): Promise<Pairing[]> {
  return db
    .selectFrom('pairings')
    .selectAll()
    .where('expiresAt', '>', Date.now())
    .orderBy('expiresAt')
    .execute();
}

export async function hasPendingInvitation(db: Db, personId: string): Promise<boolean> {
  const query = db.selectFrom('invitations').select('hash').where('personId', '=', personId);
  return (await query.where('expiresAt', '>', Date.now()).executeTakeFirst()) !== undefined;
}

/** Stores `pairing`, and deletes the expired ones. */
export async function insertPairing(db: Db, pairing: Pairing): Promise<void> {
  await db.deleteFrom('pairings').where('expiresAt', '<=', Date.now()).execute();
  await db.insertInto('pairings').values(pairing).execute();
}

/** Deletes and returns the pairing with `code`, unless it has expired. */
export function consumePairing(db: Db, code: string): Promise<Pairing | undefined> {
  return db
    .deleteFrom('pairings')
    .where('code', '=', code)
    .where('expiresAt', '>', Date.now())
    .returningAll()
    .executeTakeFirst();
}

export async function replaceInvitation(
  db: Db,
  personId: string,
  hash: string,
  expiresAt: number,
): Promise<void> {
  await db.deleteFrom('invitations').where('personId', '=', personId).execute();
  await db.insertInto('invitations').values({ hash, personId, expiresAt }).execute();
}

/** Deletes the invitation with `hash` and returns the ID of the invited person, unless it has expired. */
export async function consumeInvitation(db: Db, hash: string): Promise<string | undefined> {
  const deletion = db.deleteFrom('invitations').where('hash', '=', hash).where('expiresAt', '>', Date.now());
  return (await deletion.returning('personId').executeTakeFirst())?.personId;
}
