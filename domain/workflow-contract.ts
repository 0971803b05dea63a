// Types and names shared by workflows, activities and clients. Payloads contain only ids and flags, so a
// workflow history holds no private data and confers no authority.

/**
 * Increment this for any change under which a saved history no longer replays, and add a migration so that
 * older builds refuse the store. The hub then replaces open workflows instead of replaying them.
 */
export const WORKFLOW_FORMAT = 2;

/** The task queue of each format, oldest first. A worker therefore never receives a workflow of another format. */
export const TASK_QUEUES_BY_FORMAT: ReadonlyMap<number, string> = new Map(
  Array.from({ length: WORKFLOW_FORMAT }, (_, index) => [index + 1, getTaskQueue(index + 1)]),
);

export const TASK_QUEUE = getTaskQueue(WORKFLOW_FORMAT);

function getTaskQueue(format: number): string {
  return format === 1 ? 'conductor' : `conductor-v${format}`;
}

/** Temporal's lowest priority. Chats run at its default, so they go first when workers are busy. */
export const BACKGROUND_PRIORITY = { priorityKey: 5 };
/**
 * For activities that must run on the hub's machine. Used only with a cluster, which may have other workers.
 */
export const HUB_TASK_QUEUE = 'conductor-hub';

/** Returned, before any side effect, by a non-hub worker for an activity that only the hub can run. */
export interface HubRedirect {
  readonly redirectToHub: true;
}

/** A signal only prompts the workflow to reread the store, so a duplicate or forged one is harmless. */
export const SIGNAL_NAMES = {
  wake: 'wake',
  flush: 'flush',
  stop: 'stop',
  decided: 'decided',
  changed: 'changed',
} as const;

/** Workflow id uniqueness ensures that only one workflow runs a conversation's turns. */
export function getConversationWorkflowId(conversationId: string): string {
  return `conversation-${conversationId}`;
}

export function getToolCallWorkflowId(callId: string): string {
  return `call-${callId}`;
}

/** Workflow types that each manage one stored row, and receive the `changed` signal when it is updated. */
export type EntityWorkflow = 'scheduledTask' | 'mission';

export function getEntityWorkflowId(type: EntityWorkflow, id: string): string {
  return `${type}-${id}`;
}

/** A crashed worker's workflow task is rescheduled after this timeout. */
export const WORKFLOW_TASK_TIMEOUT = '3s';

export interface ConversationRef {
  readonly conversationId: string;
}

export interface TurnRef {
  readonly turnId: string;
  readonly round: number;
}

export interface ToolCallRef {
  readonly callId: string;
}

export interface PlannedCall extends ToolCallRef {
  /** The activity name, derived from the tool name. */
  readonly activity: string;
  readonly mode: 'local' | 'read' | 'write';
  readonly taskQueue?: typeof HUB_TASK_QUEUE;
}

export interface ToolActivityInput extends ToolCallRef {
  /** Set by the call's own workflow, which alone executes a call that required approval. */
  readonly hasOwnWorkflow?: boolean;
}

export type ToolActivity = (
  request: ToolActivityInput,
) => Promise<ToolCallRef & { readonly outcome: 'finished' | 'approval-required' }>;

export interface TurnClaim {
  readonly turn?: TurnRef;
  /** Whether pending messages remain for a later turn. */
  readonly hasMore: boolean;
}

/** Empty `calls` means that the turn has ended. */
export interface ModelStepResult {
  readonly calls: readonly PlannedCall[];
  /** Set on a turn's last step if the window should be truncated and summarized. */
  readonly needsCompaction?: true;
  /** Set on a turn's last step if no outbox message remains to be delivered. */
  readonly delivered?: true;
}

export type ToolCallState =
  | { readonly state: 'runnable'; readonly call: PlannedCall }
  | { readonly state: 'waiting'; readonly remindInMs: number }
  | { readonly state: 'finished' };

export interface EntityRef {
  readonly id: string;
}

export interface PendingRun {
  /** The conversation of a background turn that is ready to start, if any. */
  readonly conversationId?: string;
}

export interface JobState extends PendingRun {
  /** Absent if the job has ended or is paused. */
  readonly sleepMs?: number;
}

export interface CycleRequest extends EntityRef {
  /** Set if the owner triggered the cycle, which bypasses quiet hours. */
  readonly forced?: boolean;
}

export interface MissionState {
  readonly isFinished: boolean;
  readonly conversationIds: readonly string[];
}

/** Each name contains a capital letter and tool activity names never do, so they cannot collide. */
export interface CoreActivities {
  claimNextTurn(this: void, conversation: ConversationRef): Promise<TurnClaim>;
  callModel(this: void, turn: TurnRef): Promise<ModelStepResult>;
  compactWindow(this: void, turn: TurnRef): Promise<void>;
  pauseTurn(this: void, turn: TurnRef): Promise<void>;
  endTurn(this: void, turn: TurnRef, reason: 'round-limit' | 'error'): Promise<void>;
  deliverReplies(this: void, conversation: ConversationRef): Promise<void>;
  getToolCallState(this: void, call: ToolCallRef): Promise<ToolCallState>;
  sendApprovalRequest(this: void, call: ToolCallRef): Promise<void>;
  finalizeToolCall(this: void, call: ToolCallRef): Promise<void>;
  hasPendingApproval(this: void, conversation: ConversationRef): Promise<boolean>;
  advanceJob(this: void, job: EntityRef): Promise<JobState>;
  beginCycle(this: void, cycle: CycleRequest): Promise<PendingRun | HubRedirect>;
  advanceMission(this: void, mission: EntityRef): Promise<MissionState>;
}

export interface ActivityAttempt {
  /** 1-based. */
  readonly number: number;
  readonly signal: AbortSignal;
}
