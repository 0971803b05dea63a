import { existsSync, rmSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import {
  getMcpServerSettingPath,
  type McpServerConfig,
  splitMcpServerSecrets,
} from '../../../domain/tools/mcp-server-config.ts';
import { readConfigText } from '../../../infrastructure/config/config-file.ts';
import type { AppContext } from '../../../services/app-context.ts';
import {
  expandVariables,
  parseMcpClientConfig,
} from '../../../services/catalog/mcp-servers/client-config.ts';
import { parseMcpServerDefinition } from '../../../services/catalog/mcp-servers/plugin-source.ts';
import {
  getToolCachePath,
  McpServerConnection,
} from '../../../services/catalog/mcp-servers/server-connection.ts';
import type { Cli } from '../cli.ts';
import { parseKeyValuePairs } from '../key-value-pairs.ts';
import { EXIT_CODES, printToStderr, printToStdout } from '../output.ts';

interface AddServerOptions {
  readonly env?: readonly string[];
  readonly header?: readonly string[];
  readonly trustReadOnly?: boolean;
}

/** Mounts each server that responds. A server that fails is reported and not saved. */
export async function addMcpServers(
  cli: Cli,
  nameOrJson: string,
  commandOrUrl: readonly string[],
  options: AddServerOptions,
): Promise<void> {
  const context = await cli.getContext();
  const env = parseKeyValuePairs('--env', options.env, '=');
  const headers = parseKeyValuePairs('--header', options.header, ':');
  for (const [name, getEntry] of await parseServerArguments(cli, nameOrJson, commandOrUrl)) {
    try {
      const definition = parseMcpServerDefinition(name, getEntry());
      if (name === 'conductor' && definition.args?.join(' ').endsWith('mcp start')) {
        printToStderr('Skipped conductor, which is this program.');
        continue;
      }
      await mountServer(context, name, {
        ...definition,
        cwd: resolveWorkingDirectory(definition),
        env: { ...definition.env, ...env },
        headers: { ...definition.headers, ...headers },
        // Only the command-line flag grants trust. The value in imported JSON is ignored.
        trust_read_only: options.trustReadOnly,
      });
    } catch (error) {
      printToStderr(`${name} was not added. ${toConductorError(error).messageWithHint}`);
      process.exitCode = EXIT_CODES.failed;
    }
  }
}

async function parseServerArguments(
  cli: Cli,
  nameOrJson: string,
  commandOrUrl: readonly string[],
): Promise<[string, () => unknown][]> {
  const [target = nameOrJson, ...args] = commandOrUrl;
  const name = commandOrUrl.length > 0 ? nameOrJson : undefined;
  if (name && /^https?:\/\//i.test(target)) return [[name, () => ({ url: target })]];
  const isInlineJson = target.trimStart().startsWith('{');
  if (name && !isInlineJson && target !== '-' && !target.endsWith('.json'))
    return [[name, () => ({ command: target, args })]];
  if (!isInlineJson && target !== '-' && !existsSync(target)) {
    throw new ConductorError('invalid', `"${target}" is neither JSON nor a file.`, {
      hint: 'To mount a program, run `conductor mcp add NAME -- COMMAND...`.',
    });
  }
  const text = isInlineJson
    ? target
    : target === '-'
      ? await readText(process.stdin)
      : readConfigText(target);
  const servers = parseMcpClientConfig(text, isInlineJson || target === '-' ? 'The JSON' : target, name);
  return servers.map(([key, entry]) => [key, () => expandVariables(entry, cli.env)]);
}

/** Resolves relative paths against the current directory, because the hub has a different one. */
function resolveWorkingDirectory({ command, args = [], cwd }: McpServerConfig): string | undefined {
  if (cwd && !existsSync(cwd)) throw new ConductorError('invalid', `Its folder ${cwd} does not exist.`);
  const hasRelativePath =
    command && [command, ...args].some((argument) => !isAbsolute(argument) && existsSync(argument));
  return cwd || hasRelativePath ? resolve(cwd ?? '.') : undefined;
}

async function mountServer(
  { config, secrets }: AppContext,
  name: string,
  definition: McpServerConfig,
): Promise<void> {
  const { tools } = await new McpServerConnection(config.homeDirectory, name, definition, {
    isProbe: true,
  }).discoverTools();
  const { publicConfig: publicFields, secretConfig: secretFields } = splitMcpServerSecrets(definition);
  await secrets.set(getMcpServerSettingPath(name), JSON.stringify(secretFields));
  config.set(getMcpServerSettingPath(name), publicFields);
  const approvalNote = definition.trust_read_only ? 'Those that it does not call read-only ask' : 'Each asks';
  printToStdout(`Mounted ${name}, with ${tools.length} tools. ${approvalNote} before it runs.`);
  if (config.getSettings().plugins.disabled.includes(name))
    printToStdout(`It is off. Run \`conductor plugins enable ${name}\`.`);
}

export async function removeMcpServer(cli: Cli, name: string): Promise<void> {
  const { config, secrets } = await cli.getContext();
  if (!Object.hasOwn(config.getSettings().mcp.servers, name)) {
    throw new ConductorError('not-found', `No server named ${name} is mounted.`, {
      hint: '`conductor mcp status` lists them.',
    });
  }
  config.set(getMcpServerSettingPath(name), undefined);
  await secrets.delete(getMcpServerSettingPath(name));
  rmSync(getToolCachePath(config.homeDirectory, name), { force: true });
  printToStdout(`Unmounted ${name}.`);
}
