import { types } from 'node:util';
import { createContext, Script } from 'node:vm';
import { toConductorError } from '../../domain/errors.ts';
import type { SandboxJob, SandboxOutcome } from './sandbox.ts';

const jobScript = new Script('work()');
const vmContext = createContext();

async function runJob({ module, input, timeoutMs }: SandboxJob): Promise<SandboxOutcome> {
  try {
    const jobModule: { default(input: unknown): unknown } = await import(module);
    process.send?.('loaded');
    vmContext.work = () => jobModule.default(input);
    // The timeout is also enforced here, so that a job cannot keep running after the hub is killed.
    return { state: 'done', output: await jobScript.runInContext(vmContext, { timeout: timeoutMs }) };
  } catch (error) {
    const isTimeout =
      types.isNativeError(error) && 'code' in error && error.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    if (isTimeout) return { state: 'timed-out' };
    const { code, message, hint } = toConductorError(error);
    return { state: 'threw', code, message, hint };
  }
}

process.on('message', (job: SandboxJob) => void runJob(job).then((outcome) => process.send?.(outcome)));
