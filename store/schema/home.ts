import { type MigrationDb, notNull, primaryKey } from './columns.ts';

export interface HomeTables {
  secrets: { name: string; sealed: string };
  /** Persistent key-value state. Values are JSON. */
  state: { key: string; value: string };
}

export async function createHomeTables(db: MigrationDb): Promise<void> {
  await db.schema
    .createTable('secrets')
    .addColumn('name', 'text', primaryKey)
    .addColumn('sealed', 'text', notNull)
    .execute();
  await db.schema
    .createTable('state')
    .addColumn('key', 'text', primaryKey)
    .addColumn('value', 'text', notNull)
    .execute();
}

export interface LeaseTables {
  leases: { name: string; holder: string; expiresAt: number };
}

export async function createLeaseTables(db: MigrationDb): Promise<void> {
  await db.schema
    .createTable('leases')
    .addColumn('name', 'text', primaryKey)
    .addColumn('holder', 'text', notNull)
    .addColumn('expiresAt', 'bigint', notNull)
    .execute();
}
