/** For each status, the statuses that may follow it. */
export type TransitionTable<Status extends string> = Readonly<Record<Status, readonly Status[]>>;

/** Throws unless `table` permits the transition to `toStatus` from every one of `fromStatuses`. */
export function assertTransition<Status extends string>(
  table: TransitionTable<Status>,
  fromStatuses: readonly Status[],
  toStatus: Status,
): void {
  const invalidStatus = fromStatuses.find((status) => !table[status].includes(toStatus));
  if (invalidStatus) throw new Error(`Invalid status transition from ${invalidStatus} to ${toStatus}.`);
}
