import { rmSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { getHubStatus } from '../../../infrastructure/control/client.ts';
import { Cli } from '../cli.ts';
import { stopHub } from '../commands/stop.ts';

/** Variables needed to locate or download Temporal. Excludes the user's keys, tokens and database URL. */
const INHERITED_VARIABLE_PATTERN =
  /^(PATH|HOME|USERPROFILE|LOCALAPPDATA|SYSTEMROOT|TE?MP(DIR)?|TZ|XDG_CACHE_HOME|(CONDA|MAMBA)_\w+|\w+_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_\w+|CONDUCTOR_TEMPORAL_BIN)$/i;

type Environment = Readonly<Record<string, string>>;

/**
 * Runs `callback` in `homeDirectory`, isolated from the user's environment. Stops any hub that it started.
 */
export async function withIsolatedHome<T>(
  cli: Cli,
  homeDirectory: string,
  env: Environment,
  callback: (isolatedCli: Cli) => Promise<T>,
): Promise<T> {
  const inheritedVariables = Object.entries(cli.env).filter(([name]) =>
    INHERITED_VARIABLE_PATTERN.test(name),
  );
  const isolatedCli = new Cli(cli.host, {
    ...Object.fromEntries(inheritedVariables),
    ...env,
    CONDUCTOR_HOME: homeDirectory,
  });
  const wasRunning = await getHubStatus(homeDirectory);
  const stopHubIfStarted = (): Promise<unknown> => (wasRunning ? Promise.resolve() : stopHub(homeDirectory));
  const onInterrupt = (): void => void stopHubIfStarted().finally(() => process.exit(130));
  process.once('SIGINT', onInterrupt);
  try {
    return await callback(isolatedCli);
  } finally {
    process.off('SIGINT', onInterrupt);
    await isolatedCli.close();
    await stopHubIfStarted();
  }
}

/** Like `withIsolatedHome`, in a temporary directory that is removed when the process exits. */
export async function withTempHome(
  cli: Cli,
  env: Environment,
  callback: (tempCli: Cli, homeDirectory: string) => Promise<void>,
): Promise<void> {
  const homeDirectory = await mkdtemp(join(tmpdir(), 'conductor-demo-'));
  process.once('exit', () => rmSync(homeDirectory, { recursive: true, force: true, maxRetries: 3 }));
  await withIsolatedHome(cli, homeDirectory, env, (tempCli) => callback(tempCli, homeDirectory));
}
