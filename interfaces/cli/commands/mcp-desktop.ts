import {
  addDesktopEntry,
  createServerEntry,
  type DesktopConfigChange,
  getDesktopConfigPath,
  removeDesktopEntry,
} from '../../mcp/claude-desktop.ts';
import type { Cli } from '../cli.ts';
import { printToStdout } from '../output.ts';

/** Adds this home's MCP server entry to the Claude Desktop configuration. Idempotent. */
export async function setUpClaudeDesktop(cli: Cli): Promise<void> {
  const context = await cli.getContext();
  const entry = createServerEntry(cli.host.executable, context.config.homeDirectory);
  const file = getDesktopConfigPath(cli.env);
  printDesktopChange(
    addDesktopEntry(file, entry),
    `Added Conductor to ${file}.`,
    `Conductor is already in ${file}.`,
  );
  printToStdout(`\nFor other clients:\n${JSON.stringify({ mcpServers: { conductor: entry } }, null, 2)}`);
  if (cli.env.CONDUCTOR_DATABASE_URL || cli.env.CONDUCTOR_SECRET_KEY) {
    printToStdout(
      '\nA client does not see the variables of this shell. Add your CONDUCTOR_ variables under "env".',
    );
  }
}

export function removeClaudeDesktopEntry(cli: Cli): void {
  const file = getDesktopConfigPath(cli.env);
  printDesktopChange(
    removeDesktopEntry(file),
    `Removed Conductor from ${file}.`,
    `Conductor is not in ${file}.`,
  );
}

function printDesktopChange(
  { changed, backup }: DesktopConfigChange,
  changedMessage: string,
  unchangedMessage: string,
): void {
  printToStdout(changed ? `${changedMessage} Quit Claude Desktop and open it again.` : unchangedMessage);
  if (backup) printToStdout(`The file as it was: ${backup}`);
}
