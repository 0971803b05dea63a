import type { Selectable } from 'kysely';
import type { ChannelIdentity, Person } from '../domain/person.ts';
import { type Db, lockRow } from './database.ts';
import type { Tables } from './schema/index.ts';

/** A person without the values that come from the settings. */
export interface StoredPerson extends Omit<Person, 'timezone'> {
  readonly timezone: string | null;
}

function toStoredPerson(row: Selectable<Tables['people']>): StoredPerson {
  return { ...row, grants: JSON.parse(row.grants) };
}

export async function findStoredPerson(db: Db, id: string): Promise<StoredPerson | undefined> {
  const row = await db.selectFrom('people').selectAll().where('id', '=', id).executeTakeFirst();
  return row && toStoredPerson(row);
}

/** Lists the owner, then the members by name. */
export async function listStoredPeople(db: Db): Promise<StoredPerson[]> {
  return (await db.selectFrom('people').selectAll().orderBy('role', 'desc').orderBy('name').execute()).map(
    toStoredPerson,
  );
}

export async function insertMember(db: Db, id: string, name: string): Promise<void> {
  await db.insertInto('people').values({ id, name, role: 'member', grants: '[]' }).execute();
}

export async function updatePerson(
  db: Db,
  id: string,
  { grants, timezone }: Partial<Pick<Person, 'grants' | 'timezone'>>,
): Promise<void> {
  await db
    .updateTable('people')
    .set({ grants: grants && JSON.stringify(grants), timezone })
    .where('id', '=', id)
    .execute();
}

/** Deletes a person with their accounts, allowances and invitations. */
export async function deletePerson(tx: Db, id: string): Promise<void> {
  for (const table of ['identities', 'allowances', 'invitations'] as const)
    await tx.deleteFrom(table).where('personId', '=', id).execute();
  await tx.deleteFrom('people').where('id', '=', id).execute();
}

/** Serializes the transactions that act for person `id` until `tx` ends. */
export function lockPerson(tx: Db, id: string): Promise<void> {
  return lockRow(tx, 'people', id);
}

export interface PairedIdentity extends ChannelIdentity {
  readonly personId: string;
}

/** Lists the paired accounts that match every field of `filter`. */
export function listPairedIdentities(db: Db, filter: Partial<PairedIdentity>): Promise<PairedIdentity[]> {
  return db
    .selectFrom('identities')
    .selectAll()
    .where((identity) => identity.and(filter))
    .execute();
}

/** Assigns an account to `personId`, and deletes the account's pending pairing. */
export async function linkIdentity(
  tx: Db,
  { channel, externalId }: ChannelIdentity,
  personId: string,
): Promise<void> {
  await tx
    .deleteFrom('pairings')
    .where('channel', '=', channel)
    .where('externalId', '=', externalId)
    .execute();
  await tx
    .insertInto('identities')
    .values({ channel, externalId, personId })
    .onConflict((conflict) => conflict.columns(['channel', 'externalId']).doUpdateSet({ personId }))
    .execute();
}

export async function unlinkIdentities(db: Db, personId: string, channel: string): Promise<void> {
  await db.deleteFrom('identities').where('personId', '=', personId).where('channel', '=', channel).execute();
}
