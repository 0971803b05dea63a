import { ConductorError } from '../../../domain/errors.ts';
import type { Pairing, Person } from '../../../domain/person.ts';
import { isSharedAccess } from '../../../domain/policy/policy.ts';
import { settingsSchema } from '../../../domain/settings/settings.ts';
import {
  getPersonByIdOrName,
  listPeople,
  type PersonDetails,
  removeMember,
} from '../../../services/people/members.ts';
import { acceptPairing, createInvitation } from '../../../services/people/pairing.ts';
import { findPersonIdByIdentity } from '../../../services/people/people.ts';
import { revokeAllowance } from '../../../store/approvals.ts';
import { listPendingPairings } from '../../../store/pairings.ts';
import { unlinkIdentities, updatePerson } from '../../../store/people.ts';
import type { Cli } from '../cli.ts';
import { formatTable, type OutputOptions, printResult, printToStdout } from '../output.ts';

export async function showPeople(cli: Cli, options: OutputOptions): Promise<void> {
  const { db, config } = await cli.getContext();
  printResult(
    options,
    { people: await listPeople(db, config.getSettings()), waiting: await listPendingPairings(db) },
    formatPeople,
  );
}

function formatPeople({ people, waiting }: { people: PersonDetails[]; waiting: Pairing[] }): string {
  const personRows = people.map(({ id, name, role, accounts, grants, alwaysAllowed }) => [
    id,
    name,
    role,
    accounts.map(({ channel, externalId }) => `${channel}:${externalId}`).join(' '),
    role === 'owner' ? 'everything' : grants.join(' '),
    alwaysAllowed.join(' '),
  ]);
  const peopleTable = formatTable([
    ['ID', 'NAME', 'ROLE', 'ACCOUNTS', 'GRANTED', 'ALWAYS ALLOWED'],
    ...personRows,
  ]);
  if (waiting.length === 0) return peopleTable;
  const pairingTable = formatTable(
    waiting.map(({ code, name, channel, externalId }) => [code, name, `${channel}:${externalId}`]),
  );
  return `${peopleTable}\n\nWaiting. Anyone can take any name, so get the code from the person before \`conductor people accept <code>\`:\n${pairingTable}`;
}

async function resolvePerson(cli: Cli, nameOrId: string): Promise<PersonDetails> {
  const { db, config } = await cli.getContext();
  return getPersonByIdOrName(db, config.getSettings(), nameOrId);
}

async function updatePersonFields(
  cli: Cli,
  { id }: PersonDetails,
  fields: Partial<Pick<Person, 'grants' | 'timezone'>>,
): Promise<void> {
  await updatePerson((await cli.getContext()).db, id, fields);
}

export async function acceptPairingCode(
  cli: Cli,
  code: string,
  options: { name?: string; as?: string },
): Promise<void> {
  const context = await cli.getContext();
  const person = options.as ? await resolvePerson(cli, options.as) : undefined;
  const pairing = await acceptPairing(context.db, code, {
    personId: person?.id,
    name: person?.name ?? options.name,
  });
  printToStdout(`${pairing.channel}:${pairing.externalId} is now ${pairing.name} (${pairing.personId}).`);
  await (await import('../../chat/pairing-handler.ts')).sendWelcomeMessage(
    context,
    await cli.getNotifier(),
    pairing,
  );
}

export async function createLinkCode(cli: Cli, nameOrId: string): Promise<void> {
  const person = await resolvePerson(cli, nameOrId);
  const code = await createInvitation((await cli.getContext()).db, person.id);
  printToStdout(`Whoever sends this to the bot directly, within an hour, becomes ${person.name}:`);
  printToStdout(
    formatTable([
      ['  Telegram', `/pair ${code}`],
      ['  Slack', `pair ${code}`],
    ]),
  );
}

export async function unlinkAccount(cli: Cli, nameOrId: string, platform: string): Promise<void> {
  const { db, config } = await cli.getContext();
  const person = await resolvePerson(cli, nameOrId);
  const accounts = person.accounts.filter(({ channel }) => channel === platform);
  if (accounts.length === 0)
    throw new ConductorError('not-found', `${person.name} has no account on "${platform}".`);
  await unlinkIdentities(db, person.id, platform);
  if (person.role === 'owner') config.set(`${platform}.owner_id`, undefined);
  for (const account of accounts) {
    if ((await findPersonIdByIdentity(db, config.getSettings(), account)) !== person.id) continue;
    throw new ConductorError('configuration', `The environment names ${account.externalId} as the owner.`, {
      hint: `Unset ${platform.toUpperCase()}_OWNER_ID, and restart the hub.`,
    });
  }
  printToStdout(`${person.name} is no longer known on ${platform}.`);
}

export async function grantPlugin(cli: Cli, nameOrId: string, name: string): Promise<void> {
  const person = await resolvePerson(cli, nameOrId);
  // If two plugins share a name, the user-installed one follows the built-in one.
  const plugin = (await cli.host.loadCatalog(await cli.getContext())).all.findLast(
    (candidate) => candidate.name === name,
  );
  if (!plugin)
    throw new ConductorError('not-found', `There is no plugin "${name}".`, {
      hint: '`conductor plugins list` lists them.',
    });
  if (person.role === 'owner' || isSharedAccess(plugin.access))
    return printToStdout(`${person.name} may use ${name} already.`);
  if (plugin.access === 'owner')
    throw new ConductorError('denied', `${name} is for the owner alone, and cannot be granted.`);
  await updatePersonFields(cli, person, { grants: [...new Set([...person.grants, name])] });
  printToStdout(`${person.name} may now use ${name}, with your account. What needs approval comes to you.`);
}

export async function revokePermission(cli: Cli, nameOrId: string, name: string): Promise<void> {
  const person = await resolvePerson(cli, nameOrId);
  if (person.grants.includes(name)) {
    await updatePersonFields(cli, person, {
      grants: person.grants.filter((granted) => granted !== name),
    });
    return printToStdout(`${person.name} may no longer use ${name}.`);
  }
  if (await revokeAllowance((await cli.getContext()).db, person.id, name))
    return printToStdout(`${name} asks for approval again.`);
  throw new ConductorError('not-found', `${name} is neither granted to ${person.name} nor always allowed.`, {
    hint: '`conductor people` lists both.',
  });
}

export async function setPersonTimezone(cli: Cli, nameOrId: string, timezone: string): Promise<void> {
  const person = await resolvePerson(cli, nameOrId);
  if (!settingsSchema.safeParse({ user: { timezone } }).success) {
    throw new ConductorError('invalid', `"${timezone}" is not a time zone such as Europe/Paris.`);
  }
  if (person.role === 'owner') (await cli.getContext()).config.set('user.timezone', timezone);
  else await updatePersonFields(cli, person, { timezone });
  printToStdout(`${person.name}'s time zone is ${timezone}.`);
}

export async function removePerson(cli: Cli, nameOrId: string): Promise<void> {
  const person = await resolvePerson(cli, nameOrId);
  if (person.role === 'owner') {
    throw new ConductorError('invalid', 'The owner cannot be removed.', {
      hint: '`conductor people unlink` removes an account.',
    });
  }
  await removeMember((await cli.getContext()).db, person.id);
  printToStdout(`${person.name} is no longer admitted.`);
}
