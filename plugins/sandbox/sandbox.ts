import { type ChildProcess, fork } from 'node:child_process';
import { extname } from 'node:path';
import { Mutex } from 'async-mutex';
import { ConductorError, type ErrorCode } from '../../domain/errors.ts';

const DEFAULT_TIMEOUT_MS = 5000;
const HEAP_LIMIT_MB = 256;
const LOAD_TIMEOUT_MS = 30_000;
const IDLE_TIMEOUT_MS = 30_000;
/** `.js` once built, `.ts` when run from source. */
const EXTENSION = extname(import.meta.url);

export interface SandboxJob {
  readonly module: string;
  readonly input: unknown;
  readonly timeoutMs: number;
}

export type SandboxOutcome =
  | { readonly state: 'done'; readonly output: unknown }
  | { readonly state: 'timed-out' | 'crashed' }
  | { readonly state: 'threw'; readonly code: ErrorCode; readonly message: string; readonly hint?: string };

let child: ChildProcess | undefined;
let idleTimer: NodeJS.Timeout | undefined;
const jobMutex = new Mutex();

/**
 * Wraps the default export of the module at `path` (no extension) to run with a timeout and a heap limit.
 * Jobs run serially in one child process. A worker thread is not enough: one large allocation beyond its heap
 * limit aborts the whole process.
 */
export function createSandboxedFunction<Handler extends (input: never) => unknown>(
  path: string,
  baseUrl: string,
  timeoutMs = DEFAULT_TIMEOUT_MS,
): (input: Parameters<Handler>[0], signal: AbortSignal) => Promise<Awaited<ReturnType<Handler>>> {
  const module = new URL(path + EXTENSION, baseUrl).href;
  return (input, signal) => {
    return jobMutex.runExclusive(() => {
      signal.throwIfAborted();
      return executeJob({ module, input, timeoutMs }) as Promise<Awaited<ReturnType<Handler>>>;
    });
  };
}

function startChild(): ChildProcess {
  const subprocess = fork(new URL(`./run-jobs${EXTENSION}`, import.meta.url), {
    execArgv: [`--max-old-space-size=${HEAP_LIMIT_MB}`],
    cwd: new URL('.', import.meta.url),
    env: {},
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const clearChild = (): void => {
    if (child === subprocess) child = undefined;
  };
  subprocess.on('error', clearChild).on('exit', clearChild).unref();
  subprocess.channel?.unref();
  return subprocess;
}

function stopChild(): void {
  child?.kill('SIGKILL');
  child = undefined;
}

async function executeJob(job: SandboxJob): Promise<unknown> {
  clearTimeout(idleTimer);
  child ??= startChild();
  const outcome = await sendJob(child, job);
  idleTimer = setTimeout(stopChild, IDLE_TIMEOUT_MS).unref();
  if (outcome.state === 'done') return outcome.output;
  if (outcome.state === 'threw') throw new ConductorError(outcome.code, outcome.message, outcome);
  stopChild();
  const exceededLimit =
    outcome.state === 'crashed' ? `${HEAP_LIMIT_MB} MB of memory` : `${job.timeoutMs / 1000} s`;
  throw new ConductorError('invalid', `That needs more than ${exceededLimit}, and was stopped.`, {
    hint: 'Try something smaller or simpler.',
  });
}

function sendJob(subprocess: ChildProcess, job: SandboxJob): Promise<SandboxOutcome> {
  return new Promise((resolve) => {
    let timer = setTimeout(resolveWithOutcome, LOAD_TIMEOUT_MS, { state: 'timed-out' });
    function resolveWithOutcome(outcome: SandboxOutcome): void {
      clearTimeout(timer);
      subprocess.off('message', onMessage).off('exit', onExit).off('error', onExit);
      resolve(outcome);
    }
    function onExit(): void {
      resolveWithOutcome({ state: 'crashed' });
    }
    function onMessage(message: SandboxOutcome | 'loaded'): void {
      if (message !== 'loaded') return resolveWithOutcome(message);
      // The job's timeout starts here, so that it excludes module load time.
      clearTimeout(timer);
      timer = setTimeout(resolveWithOutcome, job.timeoutMs + 1000, { state: 'timed-out' });
    }
    subprocess.on('message', onMessage).on('exit', onExit).on('error', onExit).send(job);
  });
}
