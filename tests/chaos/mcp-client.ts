import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import type { Deployment } from './deployment.ts';
import { createStepCall } from './job-model.ts';
import { type BotMessage, formatJobRequest, type Job, parseOutcome } from './journal.ts';

const MAX_STATUS_POLLS = 200;

/**
 * Connects to `conductor mcp start`. A one-step job is a direct tool call, and any other goes to
 * `conductor_ask`.
 */
export async function connectMcpClient(executable: string, { env, crashes }: Deployment) {
  const client = new Client({ name: 'chaos', version: '1.0.0' });
  const args = [executable, 'mcp', 'start'];
  const transport = new StdioClientTransport({ command: process.execPath, args, env, stderr: 'pipe' });
  await client.connect(transport);
  const messages: BotMessage[] = [];
  let stderrTail = '';
  transport.stderr?.on('data', (chunk) => (stderrTail = (stderrTail + chunk).slice(-2000)));
  client.onclose = () => crashes.push(stderrTail);

  async function callAndAwaitResult(name: string, input: Record<string, unknown>) {
    let result: any = await client.callTool({ name, arguments: input });
    for (let pollCount = 0; result.structuredContent?.handle && pollCount < MAX_STATUS_POLLS; pollCount++) {
      const { handle } = result.structuredContent;
      result = await client.callTool({ name: 'conductor_status', arguments: { handle, wait: true } });
    }
    return result.content[0].text as string;
  }

  async function runJob(job: Job) {
    if (job.steps.length > 1) return callAndAwaitResult('conductor_ask', { request: formatJobRequest(job) });
    const { name, input } = createStepCall(job.steps[0]!, `${job.id}.0`, 0);
    return `Report ${job.id} ${job.id}=${parseOutcome(await callAndAwaitResult(name, input))} end`;
  }

  return {
    messages,
    submitJob(job: Job) {
      void runJob(job)
        .catch((error) => `The MCP request failed: ${error}`)
        .then((text) => messages.push({ platform: 'mcp', chat: job.chat, text }));
    },
    close: () => client.close(),
  };
}
