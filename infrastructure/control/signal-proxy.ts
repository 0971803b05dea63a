// CLI commands send signals through the hub, because loading the Temporal client would double their run time.
import { ConductorError } from '../../domain/errors.ts';
import type { WorkflowNotifier } from '../temporal/workflow-notifier.ts';
import { requestControlApi } from './client.ts';

export const SIGNAL_ROUTE = '/signal';

const METHOD_NAMES = [
  'signalInbox',
  'signalOutbox',
  'signalStopTurn',
  'signalToolCall',
  'cancelToolCall',
  'signalEntityChanged',
] as const satisfies readonly (keyof WorkflowNotifier)[];

type MethodName = (typeof METHOD_NAMES)[number];
type SignalSender = (...args: unknown[]) => Promise<void>;

/** Client side of `SIGNAL_ROUTE`. If the hub is unreachable, calls `restartHub` and retries once. */
export function createSignalProxy(
  homeDirectory: string,
  restartHub: () => Promise<unknown>,
): WorkflowNotifier {
  function createSender(name: MethodName): SignalSender {
    return async (...args) => {
      const sendSignal = (): Promise<unknown> =>
        requestControlApi(homeDirectory, SIGNAL_ROUTE, JSON.stringify([name, ...args]));
      if (!((await sendSignal()) ?? (await restartHub().then(sendSignal))))
        throw new ConductorError('connection-failed', 'The hub does not answer.', {
          hint: 'Run `conductor doctor`.',
        });
    };
  }
  return Object.fromEntries(METHOD_NAMES.map((name) => [name, createSender(name)])) as Record<
    MethodName,
    SignalSender
  >;
}

/** Server side of `SIGNAL_ROUTE`. `requestBody` is a JSON array of the method name and its arguments. */
export async function dispatchSignal(notifier: WorkflowNotifier, requestBody: string): Promise<true> {
  const [requestedName, ...args]: unknown[] = JSON.parse(requestBody);
  const name = METHOD_NAMES.find((candidate) => candidate === requestedName);
  if (!name) throw new ConductorError('invalid', 'The running hub does not know this signal. Restart it.');
  await (notifier[name] as SignalSender)(...args);
  return true;
}
