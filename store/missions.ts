import type { Selectable } from 'kysely';
import type { Turn } from '../domain/conversations/turn.ts';
import { generateId } from '../domain/ids.ts';
import type { Mission, MissionTask } from '../domain/missions/mission.ts';
import type { MissionScore } from '../domain/missions/score.ts';
import type { MissionCommit } from '../domain/missions/stages.ts';
import { type Db, lockRow } from './database.ts';
import { toSqlBoolean } from './schema/columns.ts';
import type { Tables } from './schema/index.ts';
import { toTurn } from './turns.ts';

function toMission({
  id,
  objective,
  tainted,
  lessons,
  score,
  recommendations,
}: Selectable<Tables['missions']>): Mission {
  return {
    id,
    objective,
    hasUntrustedInput: tainted === 1,
    insights: JSON.parse(lessons),
    score,
    recommendations: JSON.parse(recommendations),
  };
}

/** Stores a mission, unless its ID exists. Its status is that of the turn with the same ID. */
export async function insertMission(
  db: Db,
  { id, objective, hasUntrustedInput, insights }: Omit<Mission, keyof MissionScore>,
): Promise<void> {
  await db
    .insertInto('missions')
    .values({
      id,
      objective,
      tainted: toSqlBoolean(hasUntrustedInput),
      lessons: JSON.stringify(insights),
      recommendations: '[]',
    })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function findMission(db: Db, id: string): Promise<Mission | undefined> {
  const row = await db.selectFrom('missions').selectAll().where('id', '=', id).executeTakeFirst();
  return row && toMission(row);
}

export async function saveMissionScore(
  db: Db,
  id: string,
  { score, recommendations }: MissionScore,
): Promise<void> {
  await db
    .updateTable('missions')
    .set({ score, recommendations: JSON.stringify(recommendations) })
    .where('id', '=', id)
    .execute();
}

/** Lists the running missions of `personId`, or of everyone if it is omitted. */
export async function listRunningMissionIds(db: Db, personId?: string): Promise<string[]> {
  const rows = await db
    .selectFrom('turns')
    .select('id')
    .where((turn) => turn.and({ status: 'running', kind: 'mission', personId }))
    .where('parentId', 'is', null)
    .execute();
  return rows.map(({ id }) => id);
}

/** Lists a person's scored missions, newest first. With `replyTo`, only those reported to that conversation. */
export async function listScoredMissions(
  db: Db,
  filter: { readonly personId: string; readonly replyTo?: string | null },
  limit: number,
): Promise<(Mission & Pick<Turn, 'status'>)[]> {
  let query = db
    .selectFrom('missions')
    .innerJoin('turns', 'turns.id', 'missions.id')
    .selectAll('missions')
    .select('status')
    .where('personId', '=', filter.personId)
    // The subquery prevents SQLite from scanning all turns.
    .where('turns.id', 'in', db.selectFrom('missions').select('id').where('score', 'is not', null));
  if (filter.replyTo !== undefined) query = query.where('replyTo', '=', filter.replyTo);
  const rows = await query.orderBy('createdAt', 'desc').limit(limit).execute();
  return rows.map((row) => ({ ...toMission(row), status: row.status }));
}

/** Serializes changes to mission `id` and its tasks until `tx` ends. */
export function lockMission(tx: Db, id: string): Promise<void> {
  return lockRow(tx, 'missions', id);
}

export async function listMissionTasks(db: Db, missionId: string): Promise<MissionTask[]> {
  const rows = await db
    .selectFrom('tasks')
    .selectAll()
    .where('missionId', '=', missionId)
    .orderBy('id')
    .execute();
  return rows.map(({ outside, ...row }) => ({
    ...row,
    step: JSON.parse(row.step),
    untrusted: outside === 1,
  }));
}

export async function insertMissionTask(
  tx: Db,
  missionId: string,
  { role, generation, step, untrusted }: Pick<MissionTask, 'role' | 'generation' | 'step' | 'untrusted'>,
): Promise<number> {
  const row = {
    missionId,
    role,
    generation,
    step: JSON.stringify(step),
    outside: toSqlBoolean(untrusted),
    result: '',
  };
  return (
    await tx
      .insertInto('tasks')
      .values({ ...row, status: 'pending' })
      .returning('id')
      .executeTakeFirstOrThrow()
  ).id;
}

/** `untrusted` can be set but never cleared. */
export async function updateMissionTask(
  tx: Db,
  id: number,
  { untrusted, ...update }: Partial<Pick<MissionTask, 'status' | 'turnId' | 'result' | 'untrusted'>>,
): Promise<void> {
  await tx
    .updateTable('tasks')
    .set({ ...update, outside: untrusted ? 1 : undefined })
    .where('id', '=', id)
    .execute();
}

/** Oldest first; each commit is the parent of the next. */
export function listMissionCommits(db: Db, missionId: string): Promise<MissionCommit[]> {
  return db
    .selectFrom('commits')
    .select(['id', 'missionId', 'parentId', 'step', 'summary', 'createdAt'])
    .where('missionId', '=', missionId)
    .orderBy('createdAt')
    .execute();
}

export async function insertMissionCommit(
  tx: Db,
  missionId: string,
  step: string,
  summary: string,
  untrusted: boolean,
): Promise<void> {
  const parent = (await listMissionCommits(tx, missionId)).at(-1);
  const createdAt = Math.max(Date.now(), (parent?.createdAt ?? 0) + 1);

  await tx
    .insertInto('commits')
    .values({
      id: generateId(),
      missionId,
      parentId: parent?.id,
      step,
      summary,
      outside: toSqlBoolean(untrusted),
      createdAt,
    })
    .execute();
}

/** Lists the summaries of a mission's commits that contain no untrusted content, newest first. */
export async function listTrustedCommitSummaries(
  db: Db,
  missionId: string,
  limit: number,
): Promise<string[]> {
  const rows = await db
    .selectFrom('commits')
    .select('summary')
    .where('missionId', '=', missionId)
    .where('outside', '=', 0)
    .orderBy('createdAt', 'desc')
    .limit(limit)
    .execute();
  return rows.map(({ summary }) => summary);
}

/** Lists the commits of all of a person's missions, newest first. */
export function listPersonCommits(db: Db, personId: string, limit: number): Promise<MissionCommit[]> {
  return db
    .selectFrom('commits')
    .innerJoin('turns', 'turns.id', 'missionId')
    .select(['commits.id', 'commits.parentId', 'missionId', 'step', 'summary', 'commits.createdAt'])
    .where('personId', '=', personId)
    .orderBy('commits.createdAt', 'desc')
    .limit(limit)
    .execute();
}

/** Includes turns that have ended but whose result has not been collected. */
export async function listRunningTaskTurns(db: Db, missionId: string): Promise<Turn[]> {
  const rows = await db
    .selectFrom('tasks')
    .innerJoin('turns', 'turns.id', 'tasks.turnId')
    .selectAll('turns')
    .where('missionId', '=', missionId)
    .where('tasks.status', '=', 'running')
    .execute();
  return rows.map(toTurn);
}

export async function listRunningTaskConversationIds(db: Db, missionId: string): Promise<string[]> {
  return (await listRunningTaskTurns(db, missionId)).flatMap((turn) => turn.conversationId ?? []);
}
