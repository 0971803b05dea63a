import { ConductorError } from '../../domain/errors.ts';
import { type ChannelIdentity, OWNER_ID, type Person } from '../../domain/person.ts';
import type { Settings } from '../../domain/settings/settings.ts';
import { listAlwaysAllowedTools } from '../../store/approvals.ts';
import type { Db } from '../../store/database.ts';
import { listOpenConversationIds } from '../../store/open-work.ts';
import { deletePerson, listStoredPeople } from '../../store/people.ts';
import { stopConversations } from '../conversations/stop-conversation.ts';
import { listIdentities, resolvePerson } from './people.ts';

export interface PersonDetails extends Person {
  readonly accounts: readonly ChannelIdentity[];
  readonly alwaysAllowed: readonly string[];
}

/** Lists all authorized people, the owner first. */
export async function listPeople(db: Db, settings: Settings): Promise<PersonDetails[]> {
  return Array.fromAsync(await listStoredPeople(db), async (person) => ({
    ...resolvePerson(person, settings),
    accounts: await listIdentities(db, settings, person.id),
    alwaysAllowed: await listAlwaysAllowedTools(db, person.id),
  }));
}

/** An ID match takes precedence, because people choose their own names. Throws unless exactly one matches. */
export async function getPersonByIdOrName(
  db: Db,
  settings: Settings,
  idOrName: string,
): Promise<PersonDetails> {
  const people = await listPeople(db, settings);
  const normalized = idOrName.trim().toLowerCase();
  const byId = people.filter(({ id }) => id === (normalized === 'me' ? OWNER_ID : normalized));
  const [match, ...otherMatches] =
    byId.length > 0 ? byId : people.filter(({ name }) => name.toLowerCase() === normalized);
  if (match && otherMatches.length === 0) return match;
  throw new ConductorError(
    'not-found',
    `${match ? 'Several people are' : 'Nobody is'} called "${idOrName}".`,
    {
      hint: 'Use an id from `conductor people`.',
    },
  );
}

/** Revokes a member's access and stops their unfinished turns. */
export async function removeMember(db: Db, id: string): Promise<void> {
  async function deleteMember(tx: Db): Promise<string[]> {
    await deletePerson(tx, id);
    return listOpenConversationIds(tx, id);
  }
  await stopConversations(db, undefined, deleteMember, id);
}
