import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

setFlagsFromString('--expose-gc');
const gc = runInNewContext('gc');

/** Sleeps first, because a `WeakRef` retains its target until the task that created it has ended. */
export async function collectGarbage() {
  await sleep(10);
  gc();
}
