import type { Observation } from '../../domain/tools/plugin.ts';

/** Percentage points by which usage must fall below a threshold to clear it. */
const HYSTERESIS_PERCENT = 5;
const THRESHOLDS = { cpu: [90], memory: [90], disk: [90, 97] };
const ARCHIVE_HINT = 'It is nearly full. files_search finds old logs, and files_archive can compress them.';

export interface ResourceUsage {
  /** `cpu` and `memory` are percentages; `cpu` is the five-minute load average. */
  readonly cpu: number;
  readonly memory: number;
  readonly disks: readonly {
    readonly mount: string;
    readonly usedPercent: number;
    readonly freeGiB: number;
  }[];
}

/**
 * Converts usage to observations. Hysteresis keeps their keys stable while usage fluctuates around a
 * threshold.
 */
export function createResourceMonitor(): (usage: ResourceUsage, hasFileAccess: boolean) => Observation[] {
  const levelsByResource = new Map<string, number | undefined>();

  function createObservation(
    name: string,
    percent: number,
    thresholds: number[],
    text: string,
    hint = '',
  ): Observation {
    const previousLevel = levelsByResource.get(name) ?? 0;
    const level = thresholds.findLast(
      (threshold) => percent >= threshold - (previousLevel >= threshold ? HYSTERESIS_PERCENT : 0),
    );
    levelsByResource.set(name, level);
    // The key changes when file access is enabled, so that a full disk is reported again once it can be
    // archived.
    return level
      ? {
          key: `${name} over ${level}${hint === ARCHIVE_HINT ? ', archivable' : ''}`,
          text: `${text} ${hint}`.trim(),
          untrusted: false,
        }
      : { key: `${name} ok`, text, untrusted: false };
  }

  return ({ cpu, memory, disks }, hasFileAccess) => {
    const hint = hasFileAccess
      ? ARCHIVE_HINT
      : `It is nearly full. File access is off; to let Conductor archive old logs, the owner can run: conductor config set security.filesystem_access '{"enabled":true,"allowed_paths":["/var/log"]}'`;
    return [
      createObservation('cpu', cpu, THRESHOLDS.cpu, `CPU load is ${cpu}% over five minutes.`),
      createObservation('memory', memory, THRESHOLDS.memory, `Memory is ${memory}% used.`),
      ...disks.map(({ mount, usedPercent, freeGiB }) =>
        createObservation(
          `disk ${mount}`,
          usedPercent,
          THRESHOLDS.disk,
          `The disk at ${mount} is ${usedPercent}% used, with ${freeGiB} GiB free.`,
          hint,
        ),
      ),
    ];
  };
}
