import type { CatalogEntry } from '../tools/plugin.ts';
import { getToolJsonSchema, type Tool } from '../tools/tool.ts';

/** Keeps a request with the system prompt, the meta tools and one message under 10 KB. */
const TOOL_BUDGET = { tools: 21, bytes: 7200 };
/** Hard cap, required tools included. Well below every provider's tool limit. */
const MAX_ACTIVE_TOOLS = 48;
/** Number of new candidates that rank ahead of the currently active tools. */
const PRIORITY_CANDIDATE_COUNT = 14;

const sizeCache = new WeakMap<Tool, number>();

function estimateToolSize(tool: Tool): number {
  const size =
    sizeCache.get(tool) ?? JSON.stringify([tool.name, tool.description, getToolJsonSchema(tool)]).length + 60;
  sizeCache.set(tool, size);
  return size;
}

/**
 * Selects `required`, then `candidates` in order until `TOOL_BUDGET` is reached. The byte limit applies only
 * once half of `TOOL_BUDGET.tools` are selected.
 */
export function fillToolBudget<T extends CatalogEntry>(
  required: readonly T[],
  candidates: readonly T[],
): T[] {
  const selected = new Map(required.slice(0, MAX_ACTIVE_TOOLS).map((entry) => [entry.tool, entry]));
  let totalBytes = [...selected.keys()].reduce((sum, tool) => sum + estimateToolSize(tool), 0);
  for (const entry of candidates) {
    if (selected.has(entry.tool)) continue;
    totalBytes += estimateToolSize(entry.tool);
    if (
      selected.size >= TOOL_BUDGET.tools ||
      (totalBytes > TOOL_BUDGET.bytes && selected.size >= TOOL_BUDGET.tools / 2)
    )
      break;
    selected.set(entry.tool, entry);
  }
  return [...selected.values()];
}

/**
 * Returns the tools for a conversation's next request, in rank order. Changing tools invalidates the
 * provider's prompt cache, so `current` is returned unchanged if it is non-empty and includes all of
 * `required`.
 */
export function selectActiveTools(
  current: readonly CatalogEntry[],
  required: readonly CatalogEntry[],
  candidates: readonly CatalogEntry[],
): readonly CatalogEntry[] {
  const currentTools = new Set(current.map(({ tool }) => tool));
  if (currentTools.size > 0 && required.every(({ tool }) => currentTools.has(tool))) return current;
  return fillToolBudget(required, [
    ...candidates.slice(0, PRIORITY_CANDIDATE_COUNT),
    ...current,
    ...candidates,
  ]);
}
