import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  createLinkCode,
  grantPlugin,
  revokePermission,
  setPersonTimezone,
  unlinkAccount,
} from '../../../interfaces/cli/commands/people.ts';
import { getPersonByIdOrName } from '../../../services/people/members.ts';
import { acceptPairing, getOrCreatePairingCode, redeemInvitation } from '../../../services/people/pairing.ts';
import { createInProcessCli } from '../../support/cli-harness.ts';
import { createTempEnv, type TempContextOptions } from '../../support/temp-context.ts';

async function createCliWithMember(options?: TempContextOptions) {
  const { cli, drainOutput } = createInProcessCli(await createTempEnv(options));
  const { db, config } = await cli.getContext();
  await acceptPairing(
    db,
    (await getOrCreatePairingCode(db, { channel: 'telegram', externalId: '2' }, 'Bob'))!,
    {},
  );
  return {
    cli,
    drainOutput,
    db,
    config,
    getPerson: (name = 'Bob') => getPersonByIdOrName(db, config.getSettings(), name),
  };
}

test('only a plugin that uses an account is granted, once, until it is revoked', async () => {
  const { cli, drainOutput, getPerson } = await createCliWithMember();
  await grantPlugin(cli, 'bob', 'notion');
  await grantPlugin(cli, 'bob', 'gmail');
  await grantPlugin(cli, 'bob', 'gmail');
  await grantPlugin(cli, 'bob', 'weather');
  expect(drainOutput()).toContain('Bob may use weather already');
  await expect(grantPlugin(cli, 'bob', 'shell')).rejects.toThrow('for the owner alone');
  await expect(grantPlugin(cli, 'bob', 'nonesuch')).rejects.toThrow('no plugin');
  await expect(grantPlugin(cli, 'nobody', 'gmail')).rejects.toThrow('Nobody is called');
  await revokePermission(cli, 'bob', 'notion');
  expect((await getPerson()).grants).toEqual(['gmail']);
});

test("the owner's own plugin can be granted when it shares a public one's name", async () => {
  const { cli, config, getPerson } = await createCliWithMember();
  mkdirSync(join(config.homeDirectory, 'plugins'), { recursive: true });
  writeFileSync(
    join(config.homeDirectory, 'plugins', 'weather.mjs'),
    "export default { name: 'weather', tools: [] };",
  );
  await grantPlugin(cli, 'bob', 'weather');
  expect((await getPerson()).grants).toEqual(['weather']);
});

test('a link adds an account to that person, and unlinking removes one platform', async () => {
  const { cli, drainOutput, db, getPerson } = await createCliWithMember();
  await createLinkCode(cli, 'Bob');
  const slackAccount = { channel: 'slack', externalId: 'U2' };
  await redeemInvitation(db, /\/pair (\w+)/.exec(drainOutput())![1]!, slackAccount);
  expect((await getPerson()).accounts).toHaveLength(2);
  await unlinkAccount(cli, 'Bob', 'telegram');
  expect((await getPerson()).accounts).toEqual([slackAccount]);
  await expect(unlinkAccount(cli, 'Bob', 'telegram')).rejects.toThrow('has no account');
});

test("the owner's account is unlinked from the settings, but not from the environment", async () => {
  const { cli, getPerson } = await createCliWithMember({
    config: { slack: { owner_id: 'U1' } },
    env: { TELEGRAM_OWNER_ID: '1' },
  });
  await unlinkAccount(cli, 'owner', 'slack');
  await expect(unlinkAccount(cli, 'owner', 'telegram')).rejects.toThrow('The environment names 1');
  expect((await getPerson('owner')).accounts).toEqual([{ channel: 'telegram', externalId: '1' }]);
});

test("a member has the owner's time zone until theirs is set", async () => {
  const { cli, getPerson } = await createCliWithMember();
  await setPersonTimezone(cli, 'owner', 'Europe/Paris');
  expect((await getPerson()).timezone).toBe('Europe/Paris');
  await setPersonTimezone(cli, 'Bob', 'Asia/Tokyo');
  await expect(setPersonTimezone(cli, 'Bob', 'Mars/Olympus')).rejects.toThrow('not a time zone');
  expect([(await getPerson()).timezone, (await getPerson('owner')).timezone]).toEqual([
    'Asia/Tokyo',
    'Europe/Paris',
  ]);
});
