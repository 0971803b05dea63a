import type { Config } from '../../domain/ports.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import type { AppContext } from '../../services/app-context.ts';
import type { ToolExecutionContext } from '../../services/tool-calls/execute-tool-call.ts';

/** The dependencies of an MCP server. Each is opened lazily, so listing tools opens none. */
export interface McpBackend {
  readonly env: Config['env'];
  getContext(): Promise<AppContext>;
  getToolExecutionContext(): Promise<ToolExecutionContext>;
  /** Starts the hub if it is not running. */
  getNotifier(this: void): Promise<WorkflowNotifier>;
}
