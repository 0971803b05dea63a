import { PLATFORM_NAMES } from '../../domain/channels/registry.ts';
import type { Conversation } from '../../domain/conversations/conversation.ts';
import { type ChannelIdentity, isSameIdentity, OWNER_ID, type Person } from '../../domain/person.ts';
import type { Settings } from '../../domain/settings/settings.ts';
import { findOrCreateConversation } from '../../store/conversations.ts';
import type { Db } from '../../store/database.ts';
import { findStoredPerson, listPairedIdentities, type StoredPerson } from '../../store/people.ts';

let systemTimezone: string | undefined;

/** Applies the settings: the owner's name, and the default time zone. */
export function resolvePerson({ timezone, ...person }: StoredPerson, { user }: Settings): Person {
  systemTimezone ??= new Intl.DateTimeFormat().resolvedOptions().timeZone;
  return {
    ...person,
    name: (person.id === OWNER_ID && user.name) || person.name,
    timezone: timezone ?? user.timezone ?? systemTimezone,
  };
}

/** Finds a currently authorized person. */
export async function findPerson(db: Db, settings: Settings, id: string): Promise<Person | undefined> {
  const person = await findStoredPerson(db, id);
  return person && resolvePerson(person, settings);
}

/** Lists the owner's accounts that are configured in the settings instead of paired. */
function listConfiguredIdentities(settings: Settings): ChannelIdentity[] {
  return PLATFORM_NAMES.flatMap((channel) => {
    const externalId = settings[channel].owner_id;
    return externalId ? [{ channel, externalId }] : [];
  });
}

/** Returns `undefined` for an account that is neither configured nor paired. */
export async function findPersonIdByIdentity(
  db: Db,
  settings: Settings,
  { channel, externalId }: ChannelIdentity,
): Promise<string | undefined> {
  const isOwner = listConfiguredIdentities(settings).some((ownerIdentity) =>
    isSameIdentity(ownerIdentity, { channel, externalId }),
  );
  if (isOwner) return OWNER_ID;
  const [identity] = await listPairedIdentities(db, { channel, externalId });
  return identity?.personId;
}

export async function listIdentities(
  db: Db,
  settings: Settings,
  personId: string,
): Promise<ChannelIdentity[]> {
  const configured = listConfiguredIdentities(settings);
  const paired = (await listPairedIdentities(db, { personId })).map(({ channel, externalId }) => ({
    channel,
    externalId,
  }));
  // A configured account belongs to the owner, even if another person paired it earlier.
  const pairedOnly = paired.filter(
    (identity) => !configured.some((ownerIdentity) => isSameIdentity(ownerIdentity, identity)),
  );
  return personId === OWNER_ID ? [...configured, ...pairedOnly] : pairedOnly;
}

/** Returns the private conversation of each of the person's accounts, creating it if necessary. */
export async function listPrivateConversations(
  db: Db,
  settings: Settings,
  personId: string,
): Promise<Conversation[]> {
  const conversations: Conversation[] = [];
  for (const { channel, externalId } of await listIdentities(db, settings, personId)) {
    conversations.push(
      await findOrCreateConversation(db, { channel, address: externalId, audience: 'private', personId }),
    );
  }
  return conversations;
}
