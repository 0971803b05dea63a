import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { WORKFLOW_FORMAT } from '../../domain/workflow-contract.ts';
import type { Db } from '../../store/database.ts';
import { readState, writeState } from '../../store/state.ts';

const FORMAT_STATE_KEY = 'workflowFormat';

/** Returns `undefined` for a store on which no hub has run workflows yet. */
function findStoredFormat(db: Db): Promise<number | undefined> {
  return readState(db, FORMAT_STATE_KEY, z.int());
}

function createMismatchError(storedFormat: number): ConductorError {
  const message = `The store's workflows are of format ${storedFormat}, and this Conductor runs format ${WORKFLOW_FORMAT}.`;
  const hint =
    storedFormat > WORKFLOW_FORMAT
      ? 'Upgrade Conductor here.'
      : 'Restart the hub on this version first: `conductor stop`, then `conductor start`.';
  return new ConductorError('configuration', message, { hint });
}

/** Records this build's workflow format in the store. Only the hub may, since it replaces older workflows. */
export async function adoptWorkflowFormat(db: Db): Promise<void> {
  const storedFormat = (await findStoredFormat(db)) ?? 0;
  if (storedFormat > WORKFLOW_FORMAT) throw createMismatchError(storedFormat);
  if (storedFormat < WORKFLOW_FORMAT) await writeState(db, FORMAT_STATE_KEY, WORKFLOW_FORMAT);
}

/** Throws if the stored workflow format differs from `WORKFLOW_FORMAT`. */
export async function assertWorkflowFormat(db: Db): Promise<void> {
  const storedFormat = (await findStoredFormat(db)) ?? WORKFLOW_FORMAT;
  if (storedFormat !== WORKFLOW_FORMAT) throw createMismatchError(storedFormat);
}
