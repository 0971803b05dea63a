import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { type MissionTask, partitionPendingSteps } from '../../../domain/missions/mission.ts';
import { parsePlan } from '../../../domain/missions/plan.ts';

const TOOLS = new Set(['web_read']);
const parseSteps = (steps: object[]) =>
  parsePlan(JSON.stringify({ steps: steps.map((step) => ({ task: 't', ...step })) }), TOOLS);

test.each([
  [[{ id: 'a' }, { id: 'a' }], 'same id'],
  [[{ id: 'a', dependsOn: ['b'] }], 'not a step'],
  [
    [
      { id: 'a', dependsOn: ['b'] },
      { id: 'b', dependsOn: ['a'] },
    ],
    'circle',
  ],
  [[{ id: 'a', tools: ['shell_run'] }], 'not an available tool'],
  [Array.from({ length: 13 }, (_, id) => ({ id: `s${id}` })), '12'],
  [[], 'steps'],
])('%j is rejected as a plan', (steps, expectedError) => {
  expect(parseSteps(steps).error).toContain(expectedError);
});

test('any acyclic plan, in any order, runs each step after its dependencies or skips it', async () => {
  const graphs = fc.array(
    fc.record({ needs: fc.array(fc.nat(11), { maxLength: 3 }), fails: fc.boolean(), rank: fc.nat() }),
    { minLength: 1, maxLength: 12 },
  );
  const property = fc.property(graphs, (graph) => {
    const steps = graph.map(({ needs, rank }, id) => ({
      id: `${id}`,
      rank,
      dependsOn: needs.filter((dependencyIndex) => dependencyIndex < id).map(String),
    }));
    const plan = parseSteps(steps.toSorted((a, b) => a.rank - b.rank));
    if (plan.error !== undefined) throw new Error(plan.error);
    const tasks = plan.value.map((step) => ({ step, status: 'pending' as MissionTask['status'] }));
    const isDone = (id: string) => tasks.find((task) => task.step.id === id)!.status === 'done';
    while (tasks.some((task) => task.status === 'pending')) {
      const { runnable, blocked } = partitionPendingSteps(tasks as MissionTask[]);
      expect(runnable.length + blocked.length).toBeGreaterThan(0);
      for (const task of runnable) expect(task.step.dependsOn.every(isDone)).toBe(true);
      for (const task of runnable)
        Object.assign(task, { status: graph[Number(task.step.id)]!.fails ? 'failed' : 'done' });
      for (const task of blocked) Object.assign(task, { status: 'skipped' });
    }
    for (const task of tasks) expect(task.status === 'skipped').toBe(!task.step.dependsOn.every(isDone));
  });
  await fc.assert(property, { seed: 11, numRuns: 300 });
});
