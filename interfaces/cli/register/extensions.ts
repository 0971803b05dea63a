import type { Command } from 'commander';
import type { Cli } from '../cli.ts';

const collectOptionValues = (value: string, previousValues: string[] = []): string[] => [
  ...previousValues,
  value,
];

export function registerExtensionCommands(program: Command, cli: Cli): void {
  program.commandsGroup('Extend:');
  registerPluginCommands(
    program.command('plugins').alias('plugin').description('list, enable, disable and create plugins'),
    cli,
  );
  registerMcpCommands(
    program.command('mcp').description('serve tools to MCP clients, and mount other MCP servers'),
    cli,
  );
}

function registerPluginCommands(plugins: Command, cli: Cli): void {
  plugins
    .command('list', { isDefault: true })
    .description('list every plugin, and whether it is on')
    .option('--json', 'print JSON')
    .action(async (options) => (await import('../commands/plugins-list.ts')).showPlugins(cli, options));
  plugins
    .command('enable <name>')
    .description('turn a plugin on, asking for what it needs and testing it')
    .option(
      '--set <field=value>',
      'give a setting instead of being asked; may be repeated',
      collectOptionValues,
    )
    .option('--path <folder>', 'for files: a folder that it may use; may be repeated', collectOptionValues)
    .action(async (name, options) => {
      if (!(await (await import('../commands/plugins-enable.ts')).enablePlugin(cli, name, options)))
        process.exitCode = 1;
    });
  plugins
    .command('disable <name>')
    .description('turn a plugin off, keeping its settings')
    .action(async (name) => (await import('../commands/plugins-enable.ts')).disablePlugin(cli, name));
  plugins
    .command('create <name>')
    .description('write a new plugin and its test into the home')
    .action(async (name) => (await import('../commands/plugins-create.ts')).scaffoldPlugin(cli, name));
}

function registerMcpCommands(mcp: Command, cli: Cli): void {
  mcp
    .command('start')
    .description('serve every enabled tool, over standard input and output')
    .option('--http [port]', 'serve HTTP on loopback instead, on port 3000 unless stated')
    .action(async (options) => (await import('../commands/mcp-start.ts')).startMcpServer(cli, options));
  mcp
    .command('setup')
    .description('add Conductor to Claude Desktop, and print the entry for other clients')
    .action(async () => (await import('../commands/mcp-desktop.ts')).setUpClaudeDesktop(cli));
  mcp
    .command('status')
    .description('show Claude Desktop, HTTP servers and mounted servers')
    .option('--json', 'print JSON')
    .action(async (options) => (await import('../commands/mcp-status.ts')).showMcpStatus(cli, options));
  mcp
    .command('token')
    .description('print the bearer token of the HTTP server')
    .option('--renew', 'replace it first; the old one stops working at once')
    .action(async (options) => (await import('../commands/mcp-start.ts')).printMcpToken(cli, options));
  mcp
    .command('add <name-or-json> [command-or-url...]')
    .description(
      'mount a server: `add NAME -- COMMAND...`, `add NAME URL`, or mcpServers JSON, its file, or "-"',
    )
    .option('-e, --env <name=value>', 'a variable for its process; may be repeated', collectOptionValues)
    .option('-H, --header <name: value>', 'a header for its requests; may be repeated', collectOptionValues)
    .option('--trust-read-only', 'let tools that it calls read-only run without asking')
    .action(async (nameOrJson, commandOrUrl, options) =>
      (await import('../commands/mcp-add.ts')).addMcpServers(cli, nameOrJson, commandOrUrl, options),
    );
  mcp
    .command('remove [name]')
    .description('unmount a server or, with no name, take Conductor out of Claude Desktop')
    .action(async (name) =>
      name === undefined
        ? (await import('../commands/mcp-desktop.ts')).removeClaudeDesktopEntry(cli)
        : (await import('../commands/mcp-add.ts')).removeMcpServer(cli, name),
    );
}
