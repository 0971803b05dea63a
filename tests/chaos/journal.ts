// The record of what the fakes and the MCP client observed. It is the checker's only input.

/**
 * The steps of a job. `weigh` is pure and `track` reads. `log` is a non-idempotent write, `book` writes under
 * an idempotency key, `file` can look up an earlier write, and `send` needs approval. `remind` schedules a
 * message, and `later` schedules a job.
 */
export const STEPS = ['weigh', 'track', 'log', 'book', 'file', 'send', 'remind', 'later'] as const;
export type Step = (typeof STEPS)[number];
export type StepOutcome = 'done' | 'unknown' | 'denied' | 'failed';
export type Platform = 'telegram' | 'slack' | 'mcp';

/** A request such as `job j7: track send`. The refs of its steps are `j7.0` and `j7.1`. */
export interface Job {
  id: string;
  platform: Platform;
  chat: string;
  steps: Step[];
}

export type JournalEvent =
  | { type: 'job-submitted'; job: Job }
  /** The model received a request that contained these jobs' messages. */
  | { type: 'model-request'; jobs: string[] }
  | { type: 'button-press'; ref: string; platform: Platform; choice: 'Approve' | 'Deny' }
  /**
   * The write service handled a request. `responseNumber` identifies the model response that made the call.
   */
  | { type: 'service-call'; ref: string; step: Step; responseNumber: number; key: string };

export interface BotMessage {
  platform: Platform;
  chat: string;
  text: string;
}

export interface Journal {
  /** In chronological order. */
  events: JournalEvent[];
  /** The final text of the bot's messages, and each MCP call's last result. */
  messages: BotMessage[];
  /** Validation errors for requests that a real model provider would have rejected. */
  rejectedRequests: string[];
}

export const STEP_REF_PATTERN = /j\d+(?:s\d)?\.\d/;

/** Returns the job that the `later` step `ref` schedules. */
export function getScheduledJob(ref: string): Pick<Job, 'id' | 'steps'> {
  return { id: ref.replace('.', 's'), steps: ['track', 'log'] };
}

export const formatJobRequest = ({ id, steps }: Pick<Job, 'id' | 'steps'>) => `job ${id}: ${steps.join(' ')}`;

/** Classifies the text of a tool result. */
export function parseOutcome(result: string): StepOutcome {
  if (result.includes('Outcome unknown')) return 'unknown';
  if (result.includes('Denied.')) return 'denied';
  return /Depot ok|"next/.test(result) ? 'done' : 'failed';
}
