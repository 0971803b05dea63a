import type { Db } from '../../store/database.ts';
import { listStuckRuns, type StuckRun } from '../../store/run-reports.ts';

/** Exceeds every model and tool timeout, so a run without progress for this long is stuck. */
const STUCK_THRESHOLD_MS = 15 * 60_000;

export function findStuckRuns(db: Db): Promise<StuckRun[]> {
  return listStuckRuns(db, Date.now() - STUCK_THRESHOLD_MS);
}
