import { setTimeout as sleep } from 'node:timers/promises';
import { ConductorClient } from '../../../interfaces/sdk/index.ts';
import { runCommand, startProcess } from '../../support/processes.ts';
import type { BenchmarkFixture } from '../harness/fixture.ts';
import { computeMedian, generateText, measureDurations } from '../harness/timing.ts';
import type { ConnectedConductor } from '../subjects/connected.ts';
import { runCheckedCommand } from './commands.ts';
import type { Measure, Metrics } from './measure.ts';

const MESSAGE_LENGTHS = { short: 100, long: 100_000 };
const FILE_CONTENT_PATTERN = /water the ferns/;

/**
 * Runs `callback` with a connected SDK client, which spawns `conductor mcp start` unless `options` has a URL.
 */
export async function withClient<T>(
  options: ConstructorParameters<typeof ConductorClient>[0],
  callback: (client: ConductorClient) => Promise<T>,
) {
  const client = new ConductorClient(options);
  await client.connect();
  return callback(client).finally(() => client.disconnect());
}

/** Returns, for each interface, a function that sends a request whose turn reads one file. */
function createSenders(
  fixture: BenchmarkFixture,
  conductor: ConnectedConductor,
  stdio: ConductorClient,
  http: ConductorClient,
) {
  const { slack, threeToolTask, env } = conductor;
  const createTask = (text: string) => ({ ...threeToolTask, text, calls: threeToolTask.calls!.slice(0, 1) });
  const createSender =
    (send: (text: string, expectedText: string) => Promise<string>) => async (messageText: string) => {
      const { id, text } = fixture.registerTask(createTask(messageText));
      const reply = await send(text, `done-${id}.`);
      if (!reply.includes(`done-${id}.`)) throw new Error(`Unexpected reply: ${reply}`);
    };
  return {
    Telegram: (text: string) => fixture.runTask(conductor.createChat(), createTask(text)),
    Slack: createSender(async (text, expectedText) => {
      slack.sendMessage(slack.owner, text, {
        thread: slack.sendMessage(slack.owner, 'A thread', { lost: true }).ts,
      });
      const getLastReply = () => slack.getMessages(slack.owner).at(-1)?.text ?? '';
      for (
        const deadline = Date.now() + 30_000;
        !getLastReply().includes(expectedText) && Date.now() < deadline;
      )
        await sleep(2);
      return getLastReply();
    }),
    'conductor ask': createSender(async (text) => (await runCommand(env, ['ask', '-'], text)).stdout),
    'MCP over stdio': createSender((request) => stdio.callText('conductor_ask', { request })),
    'MCP over HTTP': createSender((request) => http.callText('conductor_ask', { request })),
  };
}

/**
 * Times a turn through each interface with a short and a long message, and a direct tool call where
 * supported.
 */
export const measureInterfaces: Measure<ConnectedConductor> = async (fixture, conductor) => {
  const { env, threeToolTask } = conductor;
  const server = await startProcess(env, ['mcp', 'start', '--http', '0']);
  const url = /http:\S+[^\s.]/.exec(server.getOutput())![0];
  const token = (await runCheckedCommand(conductor, 'mcp', 'token')).trim();
  const { name, input } = threeToolTask.calls![0]!;
  const metrics: Metrics = {};

  async function collectMetrics(stdio: ConductorClient, http: ConductorClient) {
    for (const [title, sendRequest] of Object.entries(createSenders(fixture, conductor, stdio, http))) {
      for (const [size, length] of Object.entries(MESSAGE_LENGTHS))
        metrics[`${title}, ${size} message, ms`] = computeMedian(
          await measureDurations(9, () => sendRequest(generateText(length))),
        );
    }
    const callers = {
      'conductor call': () => runCheckedCommand(conductor, 'call', name, JSON.stringify(input)),
      'MCP over stdio': () => stdio.callText(name, { ...Object(input) }),
      'MCP over HTTP': () => http.callText(name, { ...Object(input) }),
    };
    for (const [title, call] of Object.entries(callers)) {
      const durations = await measureDurations(9, async () => {
        if (!FILE_CONTENT_PATTERN.test(await call())) throw new Error(`${title} did not read the file.`);
      });
      metrics[`${title}, one call, ms`] = computeMedian(durations);
    }
  }

  await withClient({ env }, (stdio) =>
    withClient({ transport: 'http', url, token }, (http) => collectMetrics(stdio, http)),
  ).finally(() => server.kill('SIGTERM'));
  return metrics;
};
