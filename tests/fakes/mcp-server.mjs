// An external MCP server built on the official SDK. As a program it uses stdio and logs each start to $LOG.
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const objectSchema = { type: 'object' };
const textInputSchema = { ...objectSchema, properties: { text: { type: 'string' } }, required: ['text'] };

/** @param {(entry: object) => void} log */
export function createFakeMcpServer(log) {
  const tools = [
    { name: 'environment', inputSchema: objectSchema, annotations: { readOnlyHint: true } },
    { name: 'write', inputSchema: textInputSchema },
    { name: 'crash', inputSchema: objectSchema },
    { name: 'complain', inputSchema: textInputSchema },
    { name: `admin.reports/${'quarterly_'.repeat(8)}`, inputSchema: objectSchema },
    { name: 'broken', inputSchema: { ...objectSchema, properties: { count: { type: 'int' } } } },
  ];
  const server = new Server({ name: 'outside', version: '1.0.0' }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) =>
    params?.cursor ? { tools: tools.slice(3) } : { tools: tools.slice(0, 3), nextCursor: 'more' },
  );
  server.setRequestHandler(CallToolRequestSchema, ({ params: { name, arguments: args } }) => {
    log({ called: name });
    if (name === 'crash') process.exit(1);
    if (args?.text === 'never answer') return new Promise(() => {});
    const text = name === 'environment' ? JSON.stringify(process.env) : `${name}: ${String(args?.text)}`;
    return { content: [{ type: 'text', text }], isError: name === 'complain' };
  });
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const log = (entry) => appendFileSync(process.env.LOG, `${JSON.stringify(entry)}\n`);
  // Like many real servers, it spawns a child process and does not exit when stdin closes.
  const child = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'ignore' });
  log({ started: [process.pid, child.pid] });
  process.stdout.write('A banner that is not JSON\n');
  await createFakeMcpServer(log).connect(new StdioServerTransport());
}
