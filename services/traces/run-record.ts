import { buildMissionStages, type MissionStage } from '../../domain/missions/stages.ts';
import type { Catalog } from '../../domain/tools/plugin.ts';
import type { Trace } from '../../domain/trace.ts';
import type { Db } from '../../store/database.ts';
import { findMission, listMissionCommits, listMissionTasks } from '../../store/missions.ts';
import { listRunToolCalls } from '../../store/tool-calls.ts';
import { getTurn } from '../../store/turns.ts';
import { canReadTurn, loadTrace } from './load-trace.ts';
import { createCallRedactor } from './redact.ts';

export interface RunRecord extends Trace {
  /** `objective`, `stages` and `labels` are set only for a mission. */
  readonly objective?: string;
  readonly stages?: readonly MissionStage[];
  /** Step label by turn id. */
  readonly labels?: Readonly<Record<string, string>>;
}

export async function loadRunRecord(
  db: Db,
  catalog: Catalog,
  id: string,
  viewerId: string,
): Promise<RunRecord> {
  const turn = await getTurn(db, id);
  const trace = await loadTrace(db, catalog, turn, viewerId);
  const mission = canReadTurn(turn, viewerId) && (await findMission(db, id));
  if (!mission) return trace;
  const redact = createCallRedactor(catalog, await listRunToolCalls(db, id));
  const tasks = (await listMissionTasks(db, id)).map((task) => ({ ...task, result: redact(task.result) }));
  return {
    ...trace,
    objective: mission.objective,
    stages: buildMissionStages(mission, tasks, await listMissionCommits(db, id), trace),
    labels: Object.fromEntries(
      tasks.flatMap(({ turnId, step }) => (turnId ? [[turnId, `${step.id} (${step.agent})`]] : [])),
    ),
  };
}
