import { expect, test } from 'vitest';
import { PLAN_PROMPT_HEADING, REVIEW_PROMPT_HEADING } from '../../domain/missions/prompts.ts';
import type { RecordedRequest, ScriptedResponse } from '../fakes/model.ts';
import { createCliHarness } from '../support/cli-harness.ts';
import { followCommands, getLastUserText } from '../support/model-scripts.ts';
import { createTelegramFixture } from '../support/telegram-fixture.ts';

const STAGE_NAMES =
  'mission_intake work_decomposition agent_routing policy_gate tool_orchestration approval_checkpoint trace_capture memory_write outcome_review optimization_loop'.split(
    ' ',
  );

const createStep = (id: string, tool: string, to: string, dependsOn: string[] = [], tools = [tool]) => ({
  id,
  task: `do ${tool} {"to":"${to}"}`,
  tools,
  dependsOn,
});
const createJsonResponse = (value: object) => ({
  text: `Here you are:\n\`\`\`json\n${JSON.stringify(value)}\n\`\`\``,
});
const findStage = (record, name: string) => record.stages.find((stage) => stage.name === name);

function createMissionResponder(
  respondToPlanning: (prompt: string) => ScriptedResponse,
  respondToStep: (request: RecordedRequest) => ScriptedResponse = followCommands,
  createReview = (_: string): object => ({ achieved: true, report: 'All sent.' }),
) {
  return (request: RecordedRequest) => {
    const prompt = request.messages[0]!.text;
    if (prompt.includes(PLAN_PROMPT_HEADING)) return respondToPlanning(prompt);
    return prompt.includes(REVIEW_PROMPT_HEADING)
      ? createJsonResponse(createReview(prompt))
      : respondToStep(request);
  };
}

test('a mission with parallel steps and an approval, killed twice, repeats no step; the next mission receives its insights', async () => {
  const steps = [
    createStep('ask', 'parcel_send', 'Bern'),
    createStep('beside', 'parcel_log', 'Graz'),
    createStep('greedy', 'parcel_log', 'Nowhere', [], ['hash_text']),
    createStep('last', 'parcel_log', 'Riga', ['ask', 'beside']),
  ];
  let shouldStall = true;
  const { sendMessage, waitForMessage, telegram, parcelService, conductor, model } =
    await createTelegramFixture({
      respond: createMissionResponder(
        (prompt) =>
          createJsonResponse({
            steps: prompt.includes('Learned from') ? [createStep('only', 'parcel_log', 'Again')] : steps,
          }),
        (request) =>
          shouldStall && request.messages.at(-1)!.text.includes('Accepted for Riga')
            ? { fail: 'stall' }
            : followCommands(request),
      ),
    });
  sendMessage('do mission_start {"objective":"Send the winter parcels"}');
  const card = await waitForMessage('Approval needed');
  const [{ id }] = await conductor.runJsonCommand('runs', '--kind', 'mission');
  await expect.poll(() => conductor.runJsonCommand('memory')).toHaveLength(2);
  expect(parcelService.accepted.map(({ to }) => to)).toEqual(['Graz']);
  expect(findStage(await conductor.runJsonCommand('inspect', id), 'approval_checkpoint').status).toBe(
    'waiting',
  );

  await conductor.killHub();
  await conductor.startHub();
  telegram.pressButton(telegram.owner, card, 'Approve');
  await expect.poll(() => model.requests.at(-1)!.messages.at(-1)!.text).toContain('Accepted for Riga');
  await conductor.killHub();
  shouldStall = false;
  await conductor.startHub();
  await waitForMessage('All sent.');
  expect(parcelService.accepted.map(({ to }) => to)).toEqual(['Graz', 'Bern', 'Riga']);

  const record = await conductor.runJsonCommand('inspect', id);
  expect(record.stages.map(({ name, status }) => [name, status])).toEqual(
    STAGE_NAMES.map((name) => [name, 'done']),
  );
  expect(findStage(record, 'policy_gate').events).toContain('parcel_log was refused');
  const { commits } = findStage(record, 'memory_write').artifacts;
  expect(commits.map((commit) => commit.parentId)).toEqual([
    null,
    ...commits.slice(0, 3).map((commit) => commit.id),
  ]);
  expect((await conductor.runCommand('inspect', id)).stdout).toMatch(
    /parcel_send {2}\{"to":"Bern"\}\n.*policy: ask, decided by owner/,
  );
  const initialRequestCount = model.requests.length;
  const replayResult = await conductor.runJsonCommand('replay', id);
  expect(replayResult.ok).toBe(true);
  expect(replayResult.workflows.length).toBeGreaterThanOrEqual(8);
  expect(model.requests).toHaveLength(initialRequestCount);

  const secondMission = await conductor.runJsonCommand('run', 'Send the spring parcels');
  expect(findStage(secondMission, 'mission_intake').events).toContain(
    `From ${id}: parcel_log was needed by a step that lacked it: list it for that step.`,
  );
  expect(parcelService.accepted.at(-1)!.to).toBe('Again');

  // The owner's link works once, and only requests with its cookie and an allowed origin can decode payloads.
  const link = (await conductor.runCommand('ui', id)).stdout.trim();
  const cookie = (await fetch(link, { redirect: 'manual' })).headers.get('set-cookie')!.split(';')[0]!;
  const body = JSON.stringify({
    payloads: [
      { data: btoa(JSON.stringify({ callId: findStage(record, 'approval_checkpoint').artifacts.calls[0] })) },
    ],
  });
  const decodePayloads = (headers: Record<string, string>) =>
    fetch(new URL('/codec/decode', link), { method: 'POST', headers, body });
  expect(atob(((await (await decodePayloads({ cookie })).json()) as any).payloads[0].data)).toContain(
    '"to":"Bern"',
  );
  const rejectedResponses = [
    await decodePayloads({}),
    await decodePayloads({ cookie, origin: 'http://127.0.0.1:1' }),
    await fetch(link, { redirect: 'manual' }),
  ];
  expect(rejectedResponses.map(({ status }) => status)).toEqual([403, 403, 403]);
});

test('missions repair a plan once, re-plan once, and can be resumed, cancelled and deleted', async () => {
  let shouldRejectSecondStep = true;
  const { conductor, parcelService, model } = await createTelegramFixture({
    respond: createMissionResponder(
      (prompt) => {
        if (prompt.includes('fatal') || (prompt.includes('sloppy') && !prompt.includes('not valid')))
          return createJsonResponse({ steps: [createStep('a', 'parcel_log', 'x', ['a'])] });
        if (prompt.includes('risky'))
          return createJsonResponse({ steps: [createStep('a', 'parcel_send', 'Never')] });
        if (prompt.includes('fragile'))
          return createJsonResponse({
            steps: [createStep('a', 'parcel_log', 'First'), createStep('b', 'parcel_log', 'Second', ['a'])],
          });
        return createJsonResponse({ steps: [{ id: 'think', task: 'Think.' }] });
      },
      (request) =>
        shouldRejectSecondStep && getLastUserText(request).includes('Second')
          ? { reject: 'not today' }
          : followCommands(request),
      (prompt) => ({
        achieved: !/stubborn|\(failed\)/.test(prompt),
        report: 'Reviewed.',
        retry: prompt.includes('stubborn') ? 'Try harder.' : null,
      }),
    ),
  });
  expect(await conductor.runJsonCommand('run', 'sloppy')).toMatchObject({ status: 'done' });
  expect(await conductor.runCommand('run', 'fatal')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('even after a repair. The steps depend on each other'),
  });
  const unachievedMission = await conductor.runJsonCommand('run', 'stubborn');
  expect([unachievedMission.status, ...findStage(unachievedMission, 'outcome_review').events]).toEqual([
    'failed',
    'Review 1: done',
    'Review 2: done',
  ]);

  const failedMission = await conductor.runJsonCommand('run', 'fragile');
  expect(failedMission.status).toBe('failed');
  shouldRejectSecondStep = false;
  expect((await conductor.runJsonCommand('resume', failedMission.id)).status).toBe('done');
  expect(parcelService.accepted.map(({ to }) => to)).toEqual(['First', 'Second']);

  const { id } = await conductor.runJsonCommand('run', 'risky', '--detach');
  await expect.poll(() => conductor.runJsonCommand('approvals')).toHaveLength(1);
  expect((await conductor.runCommand('clean', '--older-than', '0')).stderr).toContain('--yes');
  expect(await conductor.runJsonCommand('clean', '--older-than', '0', '--yes')).toEqual({ removed: 4 });
  expect(await conductor.runJsonCommand('runs')).toMatchObject([{ id, status: 'running' }]);
  await conductor.runCommand('cancel', id);
  expect(await conductor.runJsonCommand('approvals')).toEqual([]);
  expect(await conductor.runJsonCommand('runs')).toMatchObject([{ id, status: 'stopped' }]);
  expect(model.violations).toEqual([]);
});

test('with no model, the bundled missions run as a labelled demo on the real plugins', async () => {
  const { runCommand, runJsonCommand } = await createCliHarness();
  expect(await runCommand('run', 'incident')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('the model is scripted'),
    stdout: expect.stringContaining('DATABASE_URL'),
  });
  const { id, status } = await runJsonCommand('run', 'ticket', '--demo');
  expect(status).toBe('done');
  expect((await runJsonCommand('runs'))[0]).toMatchObject({ id, demo: true });
  expect((await runCommand('inspect', id)).stdout).toContain('gh_comment');
});
