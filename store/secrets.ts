import type { Db } from './database.ts';

export interface EncryptedSecret {
  readonly name: string;
  readonly ciphertext: string;
}

export function listEncryptedSecrets(db: Db): Promise<EncryptedSecret[]> {
  return db.selectFrom('secrets').select(['name', 'sealed as ciphertext']).execute();
}

export function findEncryptedSecret(db: Db, name: string): Promise<EncryptedSecret | undefined> {
  return db
    .selectFrom('secrets')
    .select(['name', 'sealed as ciphertext'])
    .where('name', '=', name)
    .executeTakeFirst();
}

export async function saveEncryptedSecret(db: Db, { name, ciphertext }: EncryptedSecret): Promise<void> {
  await db
    .insertInto('secrets')
    .values({ name, sealed: ciphertext })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ sealed: ciphertext }))
    .execute();
}

export async function deleteSecret(db: Db, name: string): Promise<void> {
  await db.deleteFrom('secrets').where('name', '=', name).execute();
}

export async function deleteAllSecrets(db: Db): Promise<void> {
  await db.deleteFrom('secrets').execute();
}
