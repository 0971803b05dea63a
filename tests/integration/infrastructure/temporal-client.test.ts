import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { findFreePort } from '../../../infrastructure/processes/free-port.ts';
import { getEmbeddedAddress } from '../../../infrastructure/temporal/address.ts';
import { connectTemporal } from '../../../infrastructure/temporal/client.ts';
import { startTemporalServer } from '../../../infrastructure/temporal/server-process.ts';
import { createTempDirectory } from '../../support/temp-context.ts';

test('closing the client of a dead Temporal server rejects signals awaiting retry, without an uncaught error', async () => {
  const [databaseFile, port] = [join(createTempDirectory(), 'temporal.db'), await findFreePort()];
  const server = await startTemporalServer({
    binary: inject('temporal'),
    databaseFile,
    port,
    uiPort: undefined,
  });
  onTestFinished(() => server.kill());
  const temporal = await connectTemporal(getEmbeddedAddress(port));
  await server.kill();

  const signalResult = temporal.signalInbox('chat').catch(() => 'failed');
  // A deadline error is not retried, so once this call has failed the first signal is between two attempts.
  await temporal.client.withDeadline(Date.now() + 300, () => temporal.signalInbox('chat')).catch(() => {});
  await temporal[Symbol.asyncDispose]();
  expect(await signalResult).toBe('failed');
});
