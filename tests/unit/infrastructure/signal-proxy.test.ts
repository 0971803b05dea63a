import { expect, onTestFinished, test, vi } from 'vitest';
import { serveControlApi } from '../../../infrastructure/control/server.ts';
import {
  createSignalProxy,
  dispatchSignal,
  SIGNAL_ROUTE,
} from '../../../infrastructure/control/signal-proxy.ts';
import { createTempEnv } from '../../support/temp-context.ts';

test('a signal for a stopped hub is delivered after a restart, or rejects', async () => {
  const homeDirectory = (await createTempEnv({})).CONDUCTOR_HOME!;
  const signalEntityChanged = vi.fn();
  await expect(
    createSignalProxy(homeDirectory, async () => {}).signalEntityChanged('mission', 'm'),
  ).rejects.toThrow('does not answer');

  const restartHub = async () =>
    onTestFinished(
      await serveControlApi(homeDirectory, {
        [SIGNAL_ROUTE]: (request) => dispatchSignal({ signalEntityChanged } as never, request),
      }),
    );
  await createSignalProxy(homeDirectory, restartHub).signalEntityChanged('mission', 'm');
  expect(signalEntityChanged.mock.calls).toEqual([['mission', 'm']]);
});

test('only signal methods are dispatched', async () => {
  const close = vi.fn();
  await expect(dispatchSignal({ close } as never, '["close"]')).rejects.toThrow('does not know');
  expect(close).not.toHaveBeenCalled();
});
