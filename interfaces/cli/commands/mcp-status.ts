import { isDeepStrictEqual } from 'node:util';
import { toConductorError } from '../../../domain/errors.ts';
import {
  createServerEntry,
  type DesktopServerEntry,
  getDesktopConfigPath,
  mergeDesktopEntry,
  readDesktopEntry,
} from '../../mcp/claude-desktop.ts';
import { LOOPBACK_ADDRESS, listRunningHttpServers } from '../../mcp/http-server-record.ts';
import type { Cli } from '../cli.ts';
import { formatTable, type OutputOptions, printResult } from '../output.ts';
import { listPluginStatuses } from './plugins-list.ts';

interface ClaudeDesktopStatus {
  readonly file: string;
  readonly configured: boolean;
  readonly problem?: string;
}

export async function showMcpStatus(cli: Cli, options: OutputOptions): Promise<void> {
  const { homeDirectory } = (await cli.getContext()).config;
  const status = {
    claudeDesktop: getClaudeDesktopStatus(
      getDesktopConfigPath(cli.env),
      createServerEntry(cli.host.executable, homeDirectory),
    ),
    http: listRunningHttpServers(homeDirectory).map(({ port }) => `http://${LOOPBACK_ADDRESS}:${port}/mcp`),
    servers: (await listPluginStatuses(cli)).filter(({ source }) => source === 'mcp'),
  };
  printResult(options, status, ({ claudeDesktop: { file, configured, problem }, http, servers }) =>
    formatTable([
      [
        'Claude Desktop',
        problem ?? (configured ? `set up, in ${file}` : 'not set up; run `conductor mcp setup`'),
      ],
      ['HTTP', http.join(', ') || 'not running; `conductor mcp start --http` runs it'],
      ...servers.map(({ name, enabled, tools: toolCount, problems }) => [
        `Mounted: ${name}`,
        `${enabled ? `${toolCount} tools` : 'off'}. ${problems.join(' ')}`,
      ]),
    ]),
  );
}

function getClaudeDesktopStatus(file: string, entry: DesktopServerEntry): ClaudeDesktopStatus {
  try {
    const existingEntry = readDesktopEntry(file);
    if (!existingEntry || isDeepStrictEqual(existingEntry, mergeDesktopEntry(file, entry)))
      return { file, configured: Boolean(existingEntry) };
    return {
      file,
      configured: true,
      problem: 'It starts another Node, installation or home. Run `conductor mcp setup`.',
    };
  } catch (error) {
    return { file, configured: false, problem: toConductorError(error).messageWithHint };
  }
}
