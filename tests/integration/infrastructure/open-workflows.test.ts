import { expect, test, vi } from 'vitest';
import { TASK_QUEUE } from '../../../domain/workflow-contract.ts';
import { findIdsWithoutWorkflow } from '../../../infrastructure/temporal/open-workflows.ts';
import { createCliHarness } from '../../support/cli-harness.ts';

test('open workflows are listed only when their count differs from the row count', async () => {
  const conductor = await createCliHarness();
  await conductor.startHub();
  const { client } = await conductor.connectTemporal();
  // No worker registers this workflow type, so these workflows stay open.
  const startWorkflow = (workflowId: string) =>
    client.workflow.start('waiting', { taskQueue: TASK_QUEUE, workflowId });
  const [first] = await Promise.all([startWorkflow('w-a'), startWorkflow('w-b')]);
  const findMissingIds = () => findIdsWithoutWorkflow({ client }, ['waiting'], ['a', 'b'], (id) => `w-${id}`);
  await expect.poll(findMissingIds).toEqual(new Set());

  const listSpy = vi.spyOn(client.workflow, 'list');
  await findMissingIds();
  expect(listSpy).not.toHaveBeenCalled();
  await first.terminate();
  await expect.poll(findMissingIds).toEqual(new Set(['a']));
});
