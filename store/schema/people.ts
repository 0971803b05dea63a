import { sql } from 'kysely';
import { OWNER_ID, type Person } from '../../domain/person.ts';
import { type MigrationDb, notNull, primaryKey } from './columns.ts';

export interface PeopleTables {
  people: { id: string; name: string; role: Person['role']; grants: string; timezone: string | null };
  /** A person's account on a chat platform. */
  identities: { channel: string; externalId: string; personId: string };
  /** Tools that a person chose to always allow. */
  allowances: { personId: string; tool: string };
}

export async function createPeopleTables(db: MigrationDb): Promise<void> {
  await db.schema
    .createTable('people')
    .addColumn('id', 'text', primaryKey)
    .addColumn('name', 'text', notNull)
    .addColumn('role', 'text', notNull)
    .addColumn('grants', 'text', notNull)
    .addColumn('timezone', 'text')
    .execute();
  await sql`insert into people values (${OWNER_ID}, 'Owner', 'owner', '[]', null)`.execute(db);
  await db.schema
    .createTable('identities')
    .addColumn('channel', 'text', notNull)
    .addColumn('externalId', 'text', notNull)
    .addColumn('personId', 'text', notNull)
    .addPrimaryKeyConstraint('identities_key', ['channel', 'externalId'])
    .execute();
  await db.schema
    .createTable('allowances')
    .addColumn('personId', 'text', notNull)
    .addColumn('tool', 'text', notNull)
    .addPrimaryKeyConstraint('allowances_key', ['personId', 'tool'])
    .execute();
}

export interface PairingTables {
  /** Unknown senders whose pairing code awaits the owner's acceptance. */
  pairings: { code: string; channel: string; externalId: string; name: string; expiresAt: number };
  /** Hashes of single-use codes that link the sender's account to `personId`. */
  invitations: { hash: string; personId: string; expiresAt: number };
}

export async function createPairingTables(db: MigrationDb): Promise<void> {
  await db.schema
    .createTable('pairings')
    .addColumn('code', 'text', primaryKey)
    .addColumn('channel', 'text', notNull)
    .addColumn('externalId', 'text', notNull)
    .addColumn('name', 'text', notNull)
    .addColumn('expiresAt', 'bigint', notNull)
    .execute();
  await db.schema
    .createTable('invitations')
    .addColumn('hash', 'text', primaryKey)
    .addColumn('personId', 'text', notNull)
    .addColumn('expiresAt', 'bigint', notNull)
    .execute();
}
