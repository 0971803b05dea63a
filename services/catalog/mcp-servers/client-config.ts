import { ConductorError } from '../../../domain/errors.ts';
import { parseConfigText } from '../../../infrastructure/config/config-file.ts';

/** Matches `${NAME}`, `${env:NAME}` and `${NAME:-default}`, the syntax of other MCP clients. */
const VARIABLE_PATTERN = /\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}/g;

type ServerEntry = Record<string, unknown>;

/**
 * Parses another MCP client's JSON config: servers under `mcpServers`, under `servers` or at the top level,
 * or a single definition, which requires `name`.
 */
export function parseMcpClientConfig(
  text: string,
  source: string,
  name?: string,
): [name: string, entry: ServerEntry][] {
  const json = parseConfigText(text, source);
  const isSingleServer = [json.command, json.url, json.serverUrl].some((value) => typeof value === 'string');
  if (isSingleServer && !name)
    throw new ConductorError('invalid', "Give this server a name: `conductor mcp add NAME '{...}'`.");
  const servers = isSingleServer ? { [name ?? '']: json } : (json.mcpServers ?? json.servers ?? json);
  const entries = Object.entries<ServerEntry>(Object(servers)).filter(
    ([, entry]) => entry?.disabled !== true,
  );
  const matchingEntries = entries.filter(([key]) => key === name);
  const selectedEntries = name ? (entries.length === 1 ? entries : matchingEntries) : entries;
  if (selectedEntries.length === 0)
    throw new ConductorError('invalid', `${source} holds no server${name ? ` named ${name}` : 's'}.`);
  return selectedEntries.map(([key, entry]) => [
    name ?? sanitizeServerName(key),
    { ...entry, url: entry?.url ?? entry?.serverUrl },
  ]);
}

/**
 * Other clients allow names such as "Brave Search" and "@acme/tools", but here the name prefixes every tool
 * name.
 */
function sanitizeServerName(name: string): string {
  const sanitized = name.replace(/[^\w-]+/g, '-').replace(/^[-_]+|-+$/g, '');
  return (/^\d/.test(sanitized) ? `mcp-${sanitized}` : sanitized).slice(0, 32);
}

/** Expands variables from `env` at import time, because the hub's environment may not define them. */
export function expandVariables(
  entry: ServerEntry,
  env: Readonly<Record<string, string | undefined>>,
): ServerEntry {
  return JSON.parse(JSON.stringify(entry), (_, value: unknown) => {
    if (typeof value !== 'string') return value;
    return value.replace(VARIABLE_PATTERN, (placeholder, variable: string, fallback?: string) => {
      const replacement = env[variable] ?? fallback;
      if (replacement === undefined)
        throw new ConductorError('invalid', `It uses ${placeholder}, which is not set here.`);
      return replacement;
    });
  });
}
