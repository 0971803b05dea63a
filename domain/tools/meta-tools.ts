import type { CatalogEntry } from './plugin.ts';
import type { ToolContext } from './tool.ts';

/** Names of the two meta tools, which every model request includes. */
export const FIND_TOOLS_TOOL = 'find_tools';
export const READ_RESULT_TOOL = 'read_result';

/** Maximum characters of one tool result in a model request. */
export const MAX_TOOL_RESULT_LENGTH = 24_000;

/** Implements the meta tools. Methods take their scope from `context`, never from model arguments. */
export interface MetaToolService {
  /** Returns the tools that match `query` and that this run may use, in rank order. */
  findTools(context: ToolContext, query: string): Promise<readonly CatalogEntry[]>;
  /** Returns the full result of `callId`, which must be the caller's own call in this conversation. */
  getCallResult(
    context: ToolContext,
    callId: string,
  ): Promise<{ readonly text: string; readonly untrusted: boolean }>;
}

/** Formats the `find_tools` result, one tool per line. Tool selection parses it for the next request. */
export function formatToolSearchResult(entries: readonly CatalogEntry[]): string {
  return entries
    .map(({ tool }) => `${tool.name}: ${tool.description.replace(/\s+/g, ' ').slice(0, 80)}`)
    .join('\n');
}

export function parseToolSearchResult(result: string): string[] {
  return result.match(/^[\w-]+(?=: )/gm) ?? [];
}
