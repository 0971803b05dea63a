import { condition, defineSignal, setHandler } from '@temporalio/workflow';
import { type EntityRef, SIGNAL_NAMES } from '../domain/workflow-contract.ts';
import { advanceMission } from './activities.ts';
import { startBackgroundRun } from './background-run.ts';

/**
 * Runs one mission. Planning, steps and review are child workflows, which run concurrently where the plan
 * allows and signal this workflow when they end. The plan's size limit bounds the history length.
 */
export async function mission(missionRef: EntityRef): Promise<void> {
  let hasChanged = false;
  setHandler(defineSignal(SIGNAL_NAMES.changed), () => {
    hasChanged = true;
  });

  const startedIds = new Set<string>();
  for (;;) {
    hasChanged = false;
    const { isFinished, conversationIds } = await advanceMission(missionRef);
    if (isFinished && !hasChanged) return;
    const newIds = conversationIds.filter((id) => !startedIds.has(id));
    for (const id of newIds) startedIds.add(id);
    await Promise.all(newIds.map(startBackgroundRun));
    await condition(() => hasChanged);
  }
}
