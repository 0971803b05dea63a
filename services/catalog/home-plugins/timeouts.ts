import { once } from 'node:events';
import { runInNewContext } from 'node:vm';
import { Worker } from 'node:worker_threads';
import { ConductorError } from '../../../domain/errors.ts';

export const PLUGIN_LOAD_TIMEOUT_MS = 5000;
const TICK_MS = 250;

/**
 * Runs `callback` and rejects after `timeoutMs`. Also interrupts synchronous code that blocks before its
 * first `await`.
 */
export async function runWithTimeout<T>(
  operationName: string,
  timeoutMs: number,
  callback: () => T | Promise<T>,
): Promise<T> {
  const timeoutError = new ConductorError(
    'outcome-unknown',
    `${operationName} took more than ${timeoutMs / 1000} s.`,
  );
  let timer: NodeJS.Timeout | undefined;
  try {
    const result: T | Promise<T> = runInNewContext(
      'callback()',
      { callback },
      { timeout: timeoutMs, displayErrors: false },
    );
    const timeout = new Promise<never>((_, reject) => {
      // Counts ticks instead of elapsed time, to exclude time during which another plugin blocked the event
      // loop.
      let remainingTicks = timeoutMs / TICK_MS;
      timer = setInterval(() => --remainingTicks <= 0 && reject(timeoutError), TICK_MS);
    });
    return await Promise.race([result, timeout]);
  } catch (error) {
    throw (error as NodeJS.ErrnoException | undefined)?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT'
      ? timeoutError
      : error;
  } finally {
    clearInterval(timer);
  }
}

const IMPORT_PROBE_SCRIPT = `import('node:worker_threads').then(({ parentPort, workerData }) => {
  const finish = () => parentPort.postMessage('finished');
  setInterval(() => {}, 1000);
  import(workerData).then(finish, finish);
})`;

/**
 * Imports `url` in a worker thread first, because top-level module code cannot be interrupted on the main
 * thread.
 */
export async function probeImportInWorker(url: string): Promise<void> {
  const worker = new Worker(IMPORT_PROBE_SCRIPT, {
    eval: true,
    workerData: url,
    execArgv: [],
    stdout: true,
    stderr: true,
  });
  try {
    const exited = once(worker, 'exit').then(() => {
      throw new ConductorError('failed', 'It ends the process as it loads.');
    });
    await runWithTimeout('Loading it', PLUGIN_LOAD_TIMEOUT_MS, () =>
      Promise.race([once(worker, 'message'), exited]),
    );
  } finally {
    void worker.terminate();
  }
}
