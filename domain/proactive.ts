import type { Observation, PluginLoadError } from './tools/plugin.ts';

/** The file in the home directory that contains the owner's instructions for proactive mode. */
export const PROACTIVE_INSTRUCTIONS_FILE = 'proactive.md';

export const NOTIFY_OWNER_TOOL = 'notify_owner';

/** An observation counts as new again only after this long an absence, which suppresses flapping. */
const OBSERVATION_TTL_MS = 24 * 60 * 60_000;
export const MAX_NEW_OBSERVATIONS = 40;
const MAX_OBSERVATION_LENGTH = 1000;
const RECENT_NOTIFICATIONS_HEADING = 'Already said or asked; do not repeat';

/** Epoch milliseconds at which each observation key was last seen. */
export type LastSeenByKey = Readonly<Record<string, number>>;

export interface SourcedObservation extends Observation {
  readonly source: string;
}

export function getObservationKey({ source, key }: SourcedObservation): string {
  return `${source}:${key}`;
}

/** Keys of `failedSources` do not expire, so a source's observations are not new when it recovers. */
export function updateLastSeen(
  lastSeen: LastSeenByKey,
  observations: readonly SourcedObservation[],
  failedSources: readonly string[],
  now: number,
): LastSeenByKey {
  const retainedEntries = Object.entries(lastSeen).filter(
    ([key, seenAt]) =>
      now - seenAt < OBSERVATION_TTL_MS || failedSources.some((source) => key.startsWith(`${source}:`)),
  );
  return Object.fromEntries([
    ...retainedEntries,
    ...observations.map((observation) => [getObservationKey(observation), now]),
  ]);
}

/** Whether the local `time` ("HH:MM") is within `quietHours`, such as "22:00-07:00". */
export function isWithinQuietHours(quietHours: string, time: string): boolean {
  const [from = '', to = ''] = quietHours.split('-').map((bound) => bound.trim().padStart(5, '0'));
  if (quietHours === 'off') return false;
  return from <= to ? time >= from && time < to : time >= from || time < to;
}

export interface CyclePromptInput {
  readonly instructions: string;
  readonly newObservations: readonly SourcedObservation[];
  readonly unchangedObservations: readonly SourcedObservation[];
  /** Notifications and pending approval requests from earlier cycles. */
  readonly recentNotifications: readonly Observation[];
}

/** Builds a cycle's entire context. Its size is bounded, and it includes no earlier transcript. */
export function buildCyclePrompt({
  instructions,
  newObservations,
  unchangedObservations,
  recentNotifications,
}: CyclePromptInput): {
  prompt: string;
  untrusted: boolean;
} {
  const sections: [string, readonly (Observation & { source?: string })[]][] = [
    ['New since the last check', newObservations],
    ['Unchanged', unchangedObservations.slice(0, MAX_NEW_OBSERVATIONS / 2)],
    [RECENT_NOTIFICATIONS_HEADING, recentNotifications],
  ];
  const formattedSections = sections
    .filter(([, items]) => items.length > 0)
    .map(([title, items]) =>
      [
        `${title}:`,
        ...items.map(
          ({ source, text }) =>
            `- ${source ? `${source}: ` : ''}${JSON.stringify(text.slice(0, MAX_OBSERVATION_LENGTH))}`,
        ),
      ].join('\n'),
    );
  const prompt = [
    `This is a background check; I am not here. Act only where it clearly helps. To tell me something, call ${NOTIFY_OWNER_TOOL}; otherwise stay silent. Your final reply is shown to me only after I have approved one of your calls.`,
    ...(instructions ? [`My standing instructions:\n${instructions}`] : []),
    ...formattedSections,
  ].join('\n\n');
  return { prompt, untrusted: sections.some(([, items]) => items.some((item) => item.untrusted)) };
}

/** Removes the last section of a cycle's `prompt`, the only one with model-generated text. */
export function stripRecentNotifications(prompt: string): string {
  return prompt.split(`\n\n${RECENT_NOTIFICATIONS_HEADING}:\n`)[0] ?? '';
}

/** The record of one proactive cycle. It has the same ID as its turn. */
export interface Cycle {
  readonly id: string;
  readonly outcome: 'reasoned' | 'unchanged' | 'quiet' | 'busy';
  readonly newObservationKeys: readonly string[];
  /** The sources that failed. */
  readonly errors: readonly PluginLoadError[];
  readonly createdAt: number;
}
