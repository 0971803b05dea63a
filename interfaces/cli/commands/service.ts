import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import { getHomeDirectory, hashConfigVariables } from '../../../infrastructure/config/environment.ts';
import {
  createServiceDefinition,
  type ServiceDefinition,
} from '../../../infrastructure/processes/service-definition.ts';
import { ensureHub } from '../background-hub.ts';
import type { Cli } from '../cli.ts';
import { printToStderr, printToStdout } from '../output.ts';
import { stopHub } from './stop.ts';

/** A service does not inherit these, so it would use a different store or Temporal server than this shell. */
const BACKEND_VARIABLES = ['CONDUCTOR_DATABASE_URL', 'CONDUCTOR_SECRET_KEY', 'TEMPORAL_ADDRESS'];

function getServiceDefinition({ env, host }: Cli): ServiceDefinition {
  return createServiceDefinition(process.platform, {
    env,
    homeDirectory: getHomeDirectory(env),
    command: [process.execPath, host.executable, 'start'],
  });
}

export function isServiceInstalled(cli: Cli): boolean {
  return process.platform !== 'win32' && existsSync(getServiceDefinition(cli).file);
}

async function runCommands(commands: ServiceDefinition['startCommands']): Promise<void> {
  for (const [program, ...args] of commands) await promisify(execFile)(program, args);
}

/** Registers the hub with the system's service manager. Idempotent. */
export async function installService(cli: Cli): Promise<void> {
  const { homeDirectory } = (await cli.getContext()).config;
  const service = getServiceDefinition(cli);
  const shellVariables = Object.keys(hashConfigVariables(cli.env));
  const backendVariables = shellVariables.filter((name) => BACKEND_VARIABLES.includes(name));
  if (backendVariables.length > 0) {
    throw new ConductorError(
      'configuration',
      `A service would not see ${backendVariables.join(' or ')}, and so would be another Conductor.`,
      {
        hint: 'Run `conductor start` from a unit of your own that sets them.',
      },
    );
  }
  await runCommands(service.stopCommands).catch(() => {});
  const wasRunning = await stopHub(homeDirectory);
  for (const directory of [dirname(service.file), join(homeDirectory, 'logs')])
    await mkdir(directory, { recursive: true });
  await writeFile(service.file, service.content);
  try {
    await runCommands(service.startCommands);
  } catch (error) {
    await rm(service.file);
    if (wasRunning) await ensureHub(cli);
    throw new ConductorError(
      'configuration',
      `The service could not be started: ${toConductorError(error).message.trim()}`,
      {
        hint: '`conductor start --detach` works without a service manager.',
      },
    );
  }

  printToStdout(`Conductor now starts when you log in (${service.file}).`);
  if (service.hint) printToStdout(service.hint);
  if (shellVariables.length > 0)
    printToStderr(
      `The service does not see ${shellVariables.join(', ')}. \`conductor setup\` stores such settings.`,
    );
}

export async function uninstallService(cli: Cli): Promise<void> {
  const service = getServiceDefinition(cli);
  if (!existsSync(service.file)) return printToStdout('No service is installed for this home.');
  await runCommands(service.stopCommands).catch((error: unknown) =>
    printToStderr(toConductorError(error).message.trim()),
  );
  await rm(service.file);
  printToStdout('The service is removed. The home is untouched.');
}
