import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ConductorError } from '../../../domain/errors.ts';
import { getHomeDirectory } from '../../../infrastructure/config/environment.ts';
import { findTurn } from '../../../store/turns.ts';
import type { Cli } from '../cli.ts';
import { withIsolatedHome } from '../demo/isolated-home.ts';

/** Demo missions use a separate home inside the user's, so that they cannot access real accounts. */
export function getDemoHomeDirectory(cli: Cli): string {
  return join(getHomeDirectory(cli.env), 'demo');
}

/** Concatenates the results of `readItems` for the user's home and, if it exists, the demo home. */
export async function collectFromHomes<T extends object>(
  cli: Cli,
  readItems: (cli: Cli) => Promise<T[]>,
): Promise<(T & { demo: boolean })[]> {
  const demoItems = existsSync(getDemoHomeDirectory(cli))
    ? await withIsolatedHome(cli, getDemoHomeDirectory(cli), {}, readItems)
    : [];
  return [
    ...(await readItems(cli)).map((item) => ({ ...item, demo: false })),
    ...demoItems.map((item) => ({ ...item, demo: true })),
  ];
}

/** Runs `callback` in the home whose store contains the run `id`. */
export async function withRunHome(
  cli: Cli,
  id: string,
  callback: (cli: Cli) => Promise<void>,
): Promise<void> {
  const [run] = await collectFromHomes(cli, async (homeCli) =>
    (await findTurn((await homeCli.getContext()).db, id)) ? [{ id }] : [],
  );
  if (!run)
    throw new ConductorError('not-found', `There is no run ${id}.`, { hint: '`conductor runs` lists them.' });
  return run.demo ? withIsolatedHome(cli, getDemoHomeDirectory(cli), {}, callback) : callback(cli);
}
