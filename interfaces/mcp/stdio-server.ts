import { Writable } from 'node:stream';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { McpBackend } from './backend.ts';
import { serveMcpClient } from './server.ts';

/** Serves the parent process over stdio until it closes stdin. */
export async function serveStdio(backend: McpBackend): Promise<void> {
  const { stdin, stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  // Redirects stdout to stderr, because output from a plugin would corrupt the protocol.
  stdout.write = stderr.write.bind(stderr);
  const transport = new StdioServerTransport(
    stdin,
    new Writable({ write: (chunk, _, done) => write(chunk, done) }),
  );
  const pendingRequestIds = new Set<unknown>();

  await new Promise<void>((resolve, reject) => {
    function resolveIfDrained(): void {
      if (stdin.readableEnded && pendingRequestIds.size === 0) write('', () => resolve());
    }
    const send = transport.send.bind(transport);
    transport.send = async (message) => {
      await send(message);
      if (!('method' in message) && pendingRequestIds.delete(message.id)) resolveIfDrained();
    };
    transport.onmessage = (message) => {
      if ('method' in message && 'id' in message) pendingRequestIds.add(message.id);
    };
    transport.onclose = resolve;
    // After EOF, pending requests get a short grace period. Stored calls continue in the hub.
    stdin.once('end', () => {
      resolveIfDrained();
      setTimeout(resolve, 1500);
    });
    serveMcpClient(backend, transport).catch(reject);
  });
}
