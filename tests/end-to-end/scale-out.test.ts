import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { findFreePort } from '../../infrastructure/processes/free-port.ts';
import { startTemporalServer } from '../../infrastructure/temporal/server-process.ts';
import { startFakeModel } from '../fakes/model.ts';
import { createCliHarness } from '../support/cli-harness.ts';
import { followCommands } from '../support/model-scripts.ts';
import { runCommand, startProcess } from '../support/processes.ts';
import { createTempDirectory } from '../support/temp-context.ts';
import { closeAfterTest } from '../support/test-server.ts';

function createPluginSource(name: string, body: string) {
  return `
    import { appendFileSync, existsSync } from 'node:fs';
    export default {
      name: '${name}', description: 'Test', version: '1.0.0', initialize() {}, isConfigured: () => true,
      getTools: () => [{
        name: '${name}_run', description: 'Test', inputSchema: { type: 'object', properties: {} }, repeatable: true,
        async handler() { ${body} },
      }],
    };`;
}

test.runIf(inject('postgres'))(
  'a hub and two workers share turns, survive a killed worker, and keep local tools on the hub',
  async () => {
    const directory = createTempDirectory();
    const port = await findFreePort();
    const temporal = await startTemporalServer({
      binary: inject('temporal'),
      databaseFile: join(directory, 'temporal.db'),
      port,
      uiPort: undefined,
    });
    onTestFinished(() => temporal.kill());
    const model = await closeAfterTest(startFakeModel({ respond: followCommands }));
    const [blockedPidFile, metricsPort] = [join(directory, 'held'), await findFreePort()];
    // The first worker that runs the tool blocks forever. On the hub it returns immediately.
    const slowPluginSource = createPluginSource(
      'slow',
      `
    if (process.argv.includes('worker') && !existsSync(${JSON.stringify(blockedPidFile)})) {
      appendFileSync(${JSON.stringify(blockedPidFile)}, String(process.pid));
      await new Promise(() => {});
    }
    return 'ran in ' + process.pid;`,
    );
    const conductor = await createCliHarness({
      store: 'postgres',
      env: { ...model.env, TEMPORAL_ADDRESS: `127.0.0.1:${port}`, CONDUCTOR_SECRET_KEY: 'k'.repeat(32) },
      config: { metrics: { port: metricsPort } },
      plugins: {
        'slow.mjs': slowPluginSource,
        'only.mjs': createPluginSource('only', "return 'ran in ' + process.pid;"),
      },
    });
    await conductor.runCommand('config', 'set', 'openai.apiKey', 'sk-example-stored');

    const workerHomeDirectories = [createTempDirectory(), createTempDirectory()];
    const createWorkerEnv = (homeDirectory: string) => ({ ...conductor.env, CONDUCTOR_HOME: homeDirectory });
    const runWorkerWithKey = (key: string) =>
      runCommand({ ...createWorkerEnv(workerHomeDirectories[0]!), CONDUCTOR_SECRET_KEY: key }, ['worker']);
    expect(await runWorkerWithKey('')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Set CONDUCTOR_SECRET_KEY as on the hub'),
    });
    expect(await runWorkerWithKey('x'.repeat(32))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('another key'),
    });

    const [hub, ...workers] = await Promise.all([
      conductor.startHub(),
      ...workerHomeDirectories.map(async (homeDirectory) => {
        mkdirSync(join(homeDirectory, 'plugins'));
        writeFileSync(join(homeDirectory, 'plugins', 'slow.mjs'), slowPluginSource);
        const worker = await startProcess(createWorkerEnv(homeDirectory), ['worker']);
        onTestFinished(() => worker.kill());
        return worker;
      }),
    ]);

    const titles = ['a', 'b', 'c', 'd'];
    const steps = titles.flatMap((title) => [
      `only_run {"title":"${title}"}`,
      `notes_create {"title":"${title}","content":"text"}`,
    ]);
    await conductor.runCommand('ask', `do ${steps.join('; ')}`);
    const { db } = await conductor.openContext();
    const results = await db.selectFrom('calls').select('result').where('tool', '=', 'only_run').execute();
    expect(results).toEqual(titles.map(() => ({ result: `ran in ${hub.pid}` })));
    for (const title of titles)
      expect(existsSync(join(conductor.homeDirectory, 'notes', `${title}.md`))).toBe(true);

    // Only the hub's home has proactive.md, so only a cycle that ran on the hub reports changed instructions.
    for (const title of titles.slice(0, 2)) {
      writeFileSync(join(conductor.homeDirectory, 'proactive.md'), `Watch ${title}.`);
      const { id } = await conductor.runJsonCommand('proactive', 'run');
      const cycle = await db.selectFrom('cycles').select('news').where('id', '=', id).executeTakeFirst();
      expect(cycle?.news).toContain('instructions');
    }

    // Any of the three processes can trigger these jobs, and each job must run once.
    const reminders = titles.map(
      (name) => `cron_schedule {"name":"${name}","when":"in 2 seconds","message":"Due: ${name}"}`,
    );
    await conductor.runCommand('ask', `do ${reminders.join('; ')}`);
    const dueMessagesQuery = db
      .selectFrom('outbox')
      .select('text')
      .where('text', 'like', 'Due: %')
      .orderBy('text');
    await expect
      .poll(() => db.selectFrom('jobs').select('id').where('status', '=', 'finished').execute())
      .toHaveLength(4);
    expect(await dueMessagesQuery.execute()).toEqual(titles.map((name) => ({ text: `Due: ${name}` })));

    // Temporal chooses the process that runs a call, so repeat the request until a worker runs it.
    let askResult;
    let isAnswered;
    const readBlockedPid = () =>
      existsSync(blockedPidFile) ? Number(readFileSync(blockedPidFile, 'utf8')) : 0;
    while (!readBlockedPid()) {
      isAnswered = false;
      askResult = conductor.runCommand('ask', 'do slow_run {}').finally(() => (isAnswered = true));
      await expect.poll(() => isAnswered! || readBlockedPid() > 0).toBe(true);
    }
    const survivingWorker = workers.find((worker) => worker.pid !== readBlockedPid())!;
    await workers.find((worker) => worker.pid === readBlockedPid())!.kill();
    expect((await askResult!).stdout).toMatch(
      new RegExp(`Result: [^]*ran in (${survivingWorker.pid}|${hub.pid})`),
    );

    const fetchEndpoint = (path: string) => fetch(`http://127.0.0.1:${metricsPort}${path}`);
    expect(await (await fetchEndpoint('/healthz')).json()).toEqual({
      ok: true,
      store: true,
      engine: true,
      channels: {},
    });
    const fetchMetrics = async () => (await fetchEndpoint('/metrics')).text();
    await expect.poll(fetchMetrics).toMatch(/^conductor_turns_total\{kind="chat",status="done"\} [1-9]/m);
    expect(await fetchMetrics()).toMatch(/^conductor_turn_duration_seconds_count\{kind="chat"\} [1-9]/m);
    expect(await fetchMetrics()).toMatch(/^conductor_tokens_total\{.*type="output"\} [1-9]/m);

    expect(await survivingWorker.kill('SIGTERM')).toBe(0);
    await temporal.kill();
    expect((await fetchEndpoint('/healthz')).status).toBe(503);
  },
  240_000,
);
