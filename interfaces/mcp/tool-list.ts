import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import {
  computeCatalogKey,
  summarizeCatalog,
  type ToolSummary,
  tryLoadCatalogSummary,
} from '../../services/catalog/catalog-summary.ts';
import type { McpBackend } from './backend.ts';

export const ASK_TOOL_NAME = 'conductor_ask';
export const STATUS_TOOL_NAME = 'conductor_status';

const POLL_INTERVAL_MS = 2000;

const SERVER_TOOLS: readonly Tool[] = [
  {
    name: ASK_TOOL_NAME,
    description:
      "Hand a whole request to Conductor's own agent, which chains these tools with its own model and replies. It sees nothing of your conversation.",
    inputSchema: { type: 'object', properties: { request: { type: 'string' } }, required: ['request'] },
    annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  },
  {
    name: STATUS_TOOL_NAME,
    description: 'Fetch the result of a call that returned a handle. It cannot approve anything.',
    inputSchema: {
      type: 'object',
      properties: {
        handle: { type: 'string' },
        wait: { type: 'boolean', description: 'Also wait a while for a person to decide' },
      },
      required: ['handle'],
    },
    annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  },
];

export async function listMcpTools(backend: McpBackend): Promise<Tool[]> {
  // This throws if config.json is invalid, whereas an open `AppContext` retains its last valid settings.
  const cachedSummary = await tryLoadCatalogSummary(backend.env).catch(() => undefined);
  const { tools } =
    cachedSummary ??
    (await summarizeCatalog(
      await (await backend.getToolExecutionContext()).getCatalog(),
      (await backend.getContext()).config.getSettings(),
    ));
  return [...tools.map(toMcpTool), ...SERVER_TOOLS];
}

function toMcpTool({ name, description, schema, effect, repeatable, builtIn }: ToolSummary): Tool {
  const isReadOnly = effect === 'pure' || effect === 'read';
  return {
    name,
    description,
    inputSchema: normalizeBooleanProperties(schema),
    annotations: {
      readOnlyHint: isReadOnly,
      // For user-defined tools, `add` is only the default effect and guarantees nothing.
      destructiveHint: !isReadOnly && !(effect === 'add' && builtIn),
      idempotentHint: isReadOnly || (repeatable === true && effect === 'change'),
      openWorldHint: effect !== 'pure',
    },
  };
}

/** JSON Schema allows a boolean as a property schema, but MCP clients then reject the whole tool list. */
function normalizeBooleanProperties(schema: ToolSummary['schema']): Tool['inputSchema'] {
  const properties = Object.entries(schema.properties ?? {}).map(([name, value]) => [
    name,
    typeof value === 'boolean' ? (value ? {} : { not: {} }) : value,
  ]);
  return { ...schema, type: 'object', properties: Object.fromEntries(properties) };
}

/** Calls `onChange` whenever the tool list may have changed. Returns a function that stops watching. */
export function watchMcpTools({ env }: McpBackend, onChange: () => void): () => void {
  let key = computeCatalogKey(env);
  const timer = setInterval(() => {
    const previousKey = key;
    key = computeCatalogKey(env);
    if (key !== previousKey) onChange();
  }, POLL_INTERVAL_MS).unref();
  return () => clearInterval(timer);
}
