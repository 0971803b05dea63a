import { once } from 'node:events';
import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import type { WorkflowNotifier } from '../../../infrastructure/temporal/workflow-notifier.ts';
import type { ToolExecutionContext } from '../../../services/tool-calls/execute-tool-call.ts';
import type { McpBackend } from '../../mcp/backend.ts';
import type { Cli } from '../cli.ts';
import { printToStderr, printToStdout } from '../output.ts';

const DEFAULT_PORT = '3000';

export async function startMcpServer(cli: Cli, { http }: { readonly http?: string | true }): Promise<void> {
  // An unhandled rejection in a plugin must not terminate the server.
  process.on('unhandledRejection', (error) =>
    printToStderr(`A rejection went unhandled: ${toConductorError(error).message}`),
  );
  if (http === undefined) {
    if (process.stdin.isTTY)
      printToStderr('This speaks MCP to the client that starts it. `conductor mcp setup` sets one up.');
    return (await import('../../mcp/stdio-server.ts')).serveStdio(createMcpBackend(cli));
  }
  const port = http === true ? DEFAULT_PORT : http;
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    throw new ConductorError('invalid', `"${port}" is not a port number.`);
  const [{ serveHttp }, { createShutdownSignal }] = await Promise.all([
    import('../../mcp/http-server.ts'),
    import('./start.ts'),
  ]);
  const stopped = once(createShutdownSignal(), 'abort');
  const server = await serveHttp(createMcpBackend(cli), Number(port));
  printToStdout(
    `MCP is ready at ${server.url}. Clients need the bearer token that \`conductor mcp token\` prints.`,
  );
  await stopped;
  await server.close();
}

export async function printMcpToken(cli: Cli, options: { readonly renew?: boolean }): Promise<void> {
  const { getOrCreateHttpToken } = await import('../../mcp/http-token.ts');
  printToStdout(await getOrCreateHttpToken(await cli.getContext(), options));
}

function createMcpBackend(cli: Cli): McpBackend {
  let executionContext: Promise<ToolExecutionContext> | undefined;
  let pendingNotifier: Promise<WorkflowNotifier> | undefined;
  return {
    env: cli.env,
    getContext: () => cli.getContext(),
    async getToolExecutionContext() {
      const context = await cli.getContext();
      executionContext ??= cli.host.createToolExecutionContext(context);
      return executionContext;
    },
    // Concurrent calls share one promise, so only one hub is started.
    getNotifier() {
      pendingNotifier ??= cli.getNotifier().finally(() => {
        pendingNotifier = undefined;
      });
      return pendingNotifier;
    },
  };
}
