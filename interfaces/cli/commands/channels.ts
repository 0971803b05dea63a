import { setTimeout as sleep } from 'node:timers/promises';
import { CHANNELS, type PlatformName } from '../../../domain/channels/registry.ts';
import { ConductorError } from '../../../domain/errors.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import { getEnvSetting } from '../../../infrastructure/config/environment.ts';
import { getHubStatus, requestControlApi } from '../../../infrastructure/control/client.ts';
import { createInvitation } from '../../../services/people/pairing.ts';
import { listIdentities } from '../../../services/people/people.ts';
import { hasPendingInvitation } from '../../../store/pairings.ts';
import { ensureHub } from '../background-hub.ts';
import type { Cli } from '../cli.ts';
import { printToStderr, printToStdout } from '../output.ts';
import { promptForSetting } from '../plugin-settings.ts';

const CONNECT_TIMEOUT_MS = 30_000;
const PAIRING_TIMEOUT_MS = 5 * 60_000;
const POLL_INTERVAL_MS = 200;

/** Enables the channel `name` in the hub and waits until it is listening. */
export async function startChannel(cli: Cli, name: PlatformName): Promise<void> {
  const { config, secrets } = await cli.getContext();
  for (const secretName of CHANNELS[name].secretNames) {
    const token = await secrets.get(secretName);
    if (!token)
      throw new ConductorError('configuration', `There is no token for ${name}.`, {
        hint: `Run \`conductor ${name} setup\`.`,
      });
    // Store the token, because a running hub does not see this process's environment.
    if (getEnvSetting(config.env, secretName)) await secrets.set(secretName, token);
  }
  const { api_url, owner_id } = config.getSettings()[name];
  for (const [key, value] of Object.entries({ api_url, owner_id, enabled: true }))
    config.set(`${name}.${key}`, value);
  config.set('plugins.enabled', [...new Set([...config.getSettings().plugins.enabled, name])]);
  await ensureHub(cli);
  await requestControlApi(config.homeDirectory, '/channels');

  const deadline = Date.now() + CONNECT_TIMEOUT_MS;
  let health = (await getHubStatus(config.homeDirectory))?.channels[name];
  while (health?.state === 'connecting' && Date.now() < deadline) {
    await sleep(POLL_INTERVAL_MS);
    health = (await getHubStatus(config.homeDirectory))?.channels[name];
  }
  if (health?.state === 'listening') return printToStdout(`${name} is on, and ready.`);
  throw new ConductorError(
    'configuration',
    `${name} is not listening yet. ${health?.problem ?? 'It has not answered.'}`,
    {
      hint: 'The hub keeps trying; `conductor status` shows how it stands.',
    },
  );
}

export async function stopChannel(cli: Cli, name: PlatformName): Promise<void> {
  const { config } = await cli.getContext();
  config.set(`${name}.enabled`, false);
  await requestControlApi(config.homeDirectory, '/channels');
  printToStdout(`${name} is off; \`conductor ${name} start\` turns it on.`);
}

/** Returns the token from the environment, a prompt or the secret store, in that order of precedence. */
export async function resolveChannelToken(
  cli: Cli,
  secretName: string,
  label: string,
  variable: string,
): Promise<string> {
  const storedToken = await (await cli.getContext()).secrets.get(secretName);
  const canPrompt = cli.isInteractive && !getEnvSetting(cli.env, secretName);
  const token =
    (canPrompt &&
      (await promptForSetting({ label, secret: true, required: true }, storedToken !== undefined))) ||
    storedToken;
  if (token) return token;
  throw new ConductorError('configuration', `${label} is missing.`, {
    hint: `Set ${variable}, or run this in a terminal.`,
  });
}

/**
 * If the owner has no account on the channel `name`, prints a one-time pairing code and waits for its use.
 */
export async function pairOwner(
  cli: Cli,
  name: PlatformName,
  formatInstruction: (code: string) => string,
): Promise<void> {
  const { db, config } = await cli.getContext();
  const isPaired = async (): Promise<boolean> =>
    (await listIdentities(db, config.getSettings(), OWNER_ID)).some(({ channel }) => channel === name);
  if (await isPaired()) return;
  printToStdout(
    `${formatInstruction(await createInvitation(db, OWNER_ID))}\nIt works once, for an hour, and whoever uses it becomes the owner.`,
  );
  if (!cli.isInteractive) return;
  printToStderr('Waiting for you…');
  const deadline = Date.now() + PAIRING_TIMEOUT_MS;
  while (Date.now() < deadline && (await hasPendingInvitation(db, OWNER_ID))) await sleep(POLL_INTERVAL_MS);
  printToStdout((await isPaired()) ? 'Paired.' : 'Not paired yet. The code still works while the hub runs.');
}
