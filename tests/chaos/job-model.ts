import type { ModelToolCall } from '../fakes/model/protocol.ts';
import { type RecordedRequest, type ScriptedResponse, startFakeModel } from '../fakes/model.ts';
import {
  formatJobRequest,
  getScheduledJob,
  type JournalEvent,
  parseOutcome,
  STEP_REF_PATTERN,
  type Step,
} from './journal.ts';

export function createStepCall(step: Step, ref: string, responseNumber: number): ModelToolCall {
  if (step !== 'remind' && step !== 'later') return { name: `depot_${step}`, input: { ref, responseNumber } };
  const task =
    step === 'remind' ? { message: `Reminder ${ref}` } : { prompt: formatJobRequest(getScheduledJob(ref)) };
  return { name: 'cron_schedule', input: { name: ref, when: 'in 5 seconds', ...task } };
}

/** Maps each step's ref to its call's result, or to `undefined` while the call awaits approval. */
function collectStepResults({ body, messages }: RecordedRequest) {
  const results = new Map<string, string | undefined>();
  for (const { id, function: call } of body.messages.flatMap((message: any) => message.tool_calls ?? [])) {
    const initialResult: string = body.messages.find((message: any) => message.tool_call_id === id).content;
    const outcome = messages.find(({ text }) => text.includes(`Your call ${id} `))?.text;
    results.set(
      STEP_REF_PATTERN.exec(call.arguments)![0],
      initialResult.startsWith('Waiting for approval') ? outcome : initialResult,
    );
  }
  return results;
}

/**
 * Starts a stateless fake model. From the request alone, it makes the next call of the oldest open job or
 * reports the finished jobs. A step that the product drops from a transcript is therefore repeated or never
 * run.
 */
export function startJobModel(events: JournalEvent[]) {
  let responseCount = 0;

  function createResponse(request: RecordedRequest): ScriptedResponse {
    const getTextByRole = (role: string) =>
      request.messages.flatMap((message) => (message.role === role ? message.text : [])).join('\n');
    const jobs = [...getTextByRole('user').matchAll(/^job (j\w+): ([a-z ]+)$/gm)];
    events.push({ type: 'model-request', jobs: jobs.map(([, id]) => id!) });
    const results = collectStepResults(request);
    const responseNumber = ++responseCount;
    const reports: string[] = [];
    for (const [, id, stepList] of jobs) {
      const steps = stepList!.split(' ') as Step[];
      const stepResults = steps.map((_, index) => results.get(`${id}.${index}`));
      const pendingIndex = stepResults.indexOf(undefined);
      if (pendingIndex >= 0 && !results.has(`${id}.${pendingIndex}`))
        return { calls: [createStepCall(steps[pendingIndex]!, `${id}.${pendingIndex}`, responseNumber)] };
      if (pendingIndex < 0 && !getTextByRole('assistant').includes(` ${id}=`))
        reports.push(`${id}=${stepResults.map((result) => parseOutcome(result!)).join()}`);
    }
    return { text: ['Report', responseNumber, ...reports, 'end'].join(' ') };
  }

  return startFakeModel({ respond: createResponse });
}
