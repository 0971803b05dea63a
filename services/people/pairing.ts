import { createHash } from 'node:crypto';
import { ConductorError } from '../../domain/errors.ts';
import { generateId } from '../../domain/ids.ts';
import { type ChannelIdentity, isSameIdentity, type Pairing } from '../../domain/person.ts';
import { type Db, withTransaction } from '../../store/database.ts';
import {
  consumeInvitation,
  consumePairing,
  insertPairing,
  listPendingPairings,
  replaceInvitation,
} from '../../store/pairings.ts';
import { insertMember, linkIdentity } from '../../store/people.ts';

const HOUR_MS = 60 * 60_000;

const MAX_PENDING_PAIRINGS = 20;

/** About 79 bits. */
export const INVITATION_CODE_LENGTH = 16;

/** A code is stable for 24 hours. Returns `undefined` for a new account at `MAX_PENDING_PAIRINGS`. */
export async function getOrCreatePairingCode(
  db: Db,
  account: ChannelIdentity,
  name: string,
): Promise<string | undefined> {
  const pending = await listPendingPairings(db);
  const existing = pending.find((pairing) => isSameIdentity(pairing, account));
  if (existing || pending.length >= MAX_PENDING_PAIRINGS) return existing?.code;
  const pairing = {
    ...account,
    code: generateId(8),
    name: name
      .replace(/[\s\p{C}]+/gu, ' ')
      .slice(0, 60)
      .toWellFormed(),
  };
  await insertPairing(db, { ...pairing, expiresAt: Date.now() + 24 * HOUR_MS });
  return pairing.code;
}

/** Authorizes the account that holds `code`: as a new member, or as another account of `options.personId`. */
export function acceptPairing(
  db: Db,
  code: string,
  options: { readonly personId?: string; readonly name?: string },
): Promise<Pairing & { readonly personId: string }> {
  return withTransaction(db, async (tx) => {
    const pairing = await consumePairing(tx, code.trim().toLowerCase());
    if (!pairing) {
      throw new ConductorError('not-found', 'Nobody waits with that code.', {
        hint: 'A code lasts a day; writing to the bot again gives a new one.',
      });
    }
    const personId = options.personId ?? generateId(6);
    const name = options.name ?? pairing.name;
    if (!options.personId) await insertMember(tx, personId, name);
    await linkIdentity(tx, pairing, personId);
    return { ...pairing, name, personId };
  });
}

/** Returns a single-use code that expires in one hour and replaces the person's previous code. */
export async function createInvitation(db: Db, personId: string): Promise<string> {
  const code = generateId(INVITATION_CODE_LENGTH);
  await replaceInvitation(db, personId, hashInvitationCode(code), Date.now() + HOUR_MS);
  return code;
}

/** Links `account` to the person invited with `code`. Returns that person's ID, or `undefined` if invalid. */
export function redeemInvitation(
  db: Db,
  code: string,
  account: ChannelIdentity,
): Promise<string | undefined> {
  return withTransaction(db, async (tx) => {
    const personId = await consumeInvitation(tx, hashInvitationCode(code));
    if (personId) await linkIdentity(tx, account, personId);
    return personId;
  });
}

function hashInvitationCode(code: string): string {
  return createHash('sha256').update(code.toLowerCase()).digest('hex');
}
