import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, inject, onTestFinished, test } from 'vitest';
import { findFreePort } from '../../../infrastructure/processes/free-port.ts';
import { getEmbeddedAddress } from '../../../infrastructure/temporal/address.ts';
import { connectTemporal, setNamespaceRetention } from '../../../infrastructure/temporal/client.ts';
import { startTemporalServer } from '../../../infrastructure/temporal/server-process.ts';
import { TEMPORAL_DYNAMIC_CONFIG } from '../../../infrastructure/temporal/server-settings.ts';
import { createTempDirectory } from '../../support/temp-context.ts';

test('the pinned server has every setting, since it silently ignores unknown ones', () => {
  const binary = readFileSync(inject('temporal'));
  expect(Object.keys(TEMPORAL_DYNAMIC_CONFIG).filter((key) => !binary.includes(key))).toEqual([]);
});

test("the server's event cache is bounded", async () => {
  const [directory, port, metricsPort] = [createTempDirectory(), await findFreePort(), await findFreePort()];
  const binary = join(directory, 'temporal');
  const script = `#!/bin/sh\nexec '${inject('temporal')}' "$@" --metrics-port ${metricsPort}\n`;
  writeFileSync(binary, script, { mode: 0o755 });
  const server = await startTemporalServer({
    binary,
    databaseFile: join(directory, 'temporal.db'),
    port,
    uiPort: undefined,
  });
  onTestFinished(() => server.kill());
  const temporal = await connectTemporal(getEmbeddedAddress(port));
  onTestFinished(() => temporal[Symbol.asyncDispose]());
  await setNamespaceRetention(temporal);
  async function getEventCacheUsage() {
    const metrics = await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text();
    return Number(/^cache_usage\{.*cache_type="events".* (\d+)$/m.exec(metrics)?.[1]);
  }

  const startOptions = { taskQueue: 'nobody', args: ['x'.repeat(10_000)] };
  for (let index = 0; index < 20; index++)
    await temporal.client.workflow.start('idle', { ...startOptions, workflowId: `idle-${index}` });
  await expect.poll(getEventCacheUsage).toBeGreaterThan(50_000);
  // Gauges are published once a second.
  await sleep(1500);
  expect(await getEventCacheUsage()).toBeLessThan(100_000);
});
