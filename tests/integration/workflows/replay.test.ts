import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import * as workflowTypes from '../../../workflows/index.ts';
import { HISTORY_DIRECTORY, workflowBundle } from './environment.ts';

function loadHistories() {
  if (!existsSync(HISTORY_DIRECTORY))
    throw new Error(`${HISTORY_DIRECTORY} does not exist. Run workflows.test.ts with RECORD_HISTORIES=1.`);
  return readdirSync(HISTORY_DIRECTORY).map((file) => {
    const text = readFileSync(join(HISTORY_DIRECTORY, file), 'utf8');
    const { workflowId, workflowType } = JSON.parse(text).events[0].workflowExecutionStartedEventAttributes;
    return { text, workflowId, type: workflowType.name };
  });
}

/** Returns the error name of each history, or `undefined` for one that replays. */
async function replayHistories(histories: ReturnType<typeof loadHistories>) {
  const replays = Worker.runReplayHistories(
    { workflowBundle },
    histories.map(({ workflowId, text }) => ({ workflowId, history: JSON.parse(text) })),
  );
  const errors: (string | undefined)[] = [];
  for await (const { error } of replays) errors.push(error?.name);
  return errors;
}

test('every workflow type has a history of the current format, and all of them replay', async () => {
  const histories = loadHistories();
  expect(new Set(histories.map(({ type }) => type))).toEqual(new Set(Object.keys(workflowTypes)));
  expect(await replayHistories(histories)).toEqual(histories.map(() => undefined));
});

test('a history with a different activity name does not replay', async () => {
  const history = loadHistories().find(({ type }) => type === 'conversation')!;
  expect(
    await replayHistories([{ ...history, text: history.text.replaceAll('callModel', 'askModel') }]),
  ).toEqual(['DeterminismViolationError']);
});
