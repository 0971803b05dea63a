import { startLoopbackServer } from '../fakes/loopback.ts';
import type { JournalEvent, Step } from './journal.ts';

/** A service that appends every request to `events`, without de-duplication. */
export function startFakeWriteService(events: JournalEvent[]) {
  return startLoopbackServer(({ path, body: { ref, responseNumber, key } }) => {
    const step = path.slice(1);
    if (step !== 'find') events.push({ type: 'service-call', step: step as Step, ref, responseNumber, key });
    const wasRecorded = events.some((event) => event.type === 'service-call' && event.ref === ref);
    return { body: wasRecorded ? `Depot ok ${ref}` : '' };
  });
}

/** Returns the source of a home plugin with one tool for each effect and retry strategy. */
export function createPluginSource(url: string) {
  return `
    import { defineTool, z } from 'durable-conductor/sdk';
    const createHandler = (path) => async (args, { http, idempotencyKey: key }) =>
      (await (await http.request('${url}/' + path, { method: 'POST', json: { ...args, key } })).text()) || undefined;
    const createTool = (step, options) => defineTool({
      name: 'depot_' + step,
      description: 'Handle a parcel',
      input: z.object({ ref: z.string(), responseNumber: z.number() }),
      outside: false,
      run: createHandler(step),
      ...options,
    });
    export default {
      name: 'depot',
      description: 'Parcels',
      tools: [
        createTool('weigh', { effect: 'pure', run: ({ ref }) => 'Depot ok ' + ref }),
        createTool('track', { effect: 'read' }),
        createTool('log', { effect: 'add' }),
        createTool('book', { effect: 'add', repeatable: true }),
        createTool('file', { effect: 'add', findExistingResult: createHandler('find') }),
        createTool('send', { effect: 'reach' }),
      ],
    };`;
}
