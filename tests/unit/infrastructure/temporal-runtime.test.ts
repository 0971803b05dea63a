import { Runtime } from '@temporalio/worker';
import { expect, onTestFinished, test, vi } from 'vitest';
import { installTemporalRuntime } from '../../../infrastructure/temporal/runtime.ts';

test('with the embedded Temporal server, warnings are logged without an interval timer', () => {
  const setIntervalSpy = vi.spyOn(globalThis, 'setInterval');
  const log = { info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  installTemporalRuntime(log);
  onTestFinished(() => Runtime.instance().shutdown());

  Runtime.instance().logger.warn('A task failed', { workflowId: 'chat' });
  expect(log.warn.mock.calls).toEqual([[{ workflowId: 'chat' }, 'A task failed']]);
  expect(setIntervalSpy).not.toHaveBeenCalled();
});
