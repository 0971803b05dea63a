import type { ModelInspector } from '../../domain/models/model-inspector.ts';
import type { Catalog } from '../../domain/tools/plugin.ts';
import type { TemporalClient } from '../../infrastructure/temporal/client.ts';
import type { AppContext } from '../../services/app-context.ts';
import type { ToolExecutionContext } from '../../services/tool-calls/execute-tool-call.ts';
import type { WorkflowExecutionRef } from '../../services/traces/run-executions.ts';

/** Shutdown signal and startup callbacks of a long-running command. */
export interface ProcessLifecycle {
  readonly signal: AbortSignal;
  onProgress(this: void, line: string): void;
  onReady(): Promise<void>;
}

export interface ModelSummary {
  readonly provider: string;
  readonly model: string;
  readonly problem?: string;
}

export interface ReplayResult extends WorkflowExecutionRef {
  /** The replay error, if the history is incompatible with the current workflow code. */
  readonly problem?: string;
  /** Set if the history is of an older workflow format, in which case it was not replayed. */
  readonly olderFormat?: number;
}

/** What the CLI needs from the layers that it may not import. The executable supplies it. */
export interface CliHost {
  /** Path of the `conductor` entry script. */
  readonly executable: string;
  runHub(context: AppContext, lifecycle: ProcessLifecycle): Promise<void>;
  runWorker(context: AppContext, lifecycle: ProcessLifecycle): Promise<void>;
  /** Does not start mounted MCP servers. */
  loadCatalog(context: AppContext): Promise<Catalog>;
  createToolExecutionContext(context: AppContext): Promise<ToolExecutionContext>;
  /** May be called only once per process. */
  replayWorkflows(
    temporal: TemporalClient,
    executions: readonly WorkflowExecutionRef[],
  ): Promise<ReplayResult[]>;
  getModelInspector(context: AppContext): Promise<ModelInspector>;
  getModelSummary(context: AppContext): Promise<ModelSummary | undefined>;
}
