import type { Channel } from '../domain/channels/channel.ts';
import type { Model } from '../domain/models/model.ts';
import type { Logger } from '../domain/ports.ts';
import type { TemporalClient } from '../infrastructure/temporal/client.ts';
import type { ToolExecutionContext } from '../services/tool-calls/execute-tool-call.ts';

/** The dependencies of activities. */
export interface ActivityContext extends ToolExecutionContext {
  /** `alone` is a hub on the embedded Temporal server. A `hub` on a cluster may run alongside workers. */
  readonly role: 'alone' | 'hub' | 'worker';
  readonly temporal: TemporalClient;
  readonly log: Logger;
  /** Returns the primary model followed by its fallbacks. */
  getModels(): Promise<readonly Model[]>;
  /** Returns a low-cost model of the primary provider, for routing and summaries. */
  getFastModel(): Promise<Model | undefined>;
  /** Returns `undefined` for a channel without push delivery. */
  getChannel(name: string): Promise<Channel | undefined>;
}
