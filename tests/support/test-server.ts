import { onTestFinished } from 'vitest';
import { startLoopbackServer } from '../fakes/loopback.ts';

/** Closes a fake when the test ends. */
export async function closeAfterTest<T extends { close: () => void }>(pendingFake: Promise<T>) {
  const fake = await pendingFake;
  onTestFinished(fake.close);
  return fake;
}

/** Starts a loopback server that is closed after the test. */
export async function startTestServer(handler: Parameters<typeof startLoopbackServer>[0]) {
  const server = await closeAfterTest(startLoopbackServer(handler));
  return { ...server, port: Number(new URL(server.url).port) };
}
