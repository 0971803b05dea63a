import { createHash } from 'node:crypto';
import type { Attachment, ModelMessage, ModelRequest, ToolDefinition } from '../../../domain/models/model.ts';
import type { JsonSchema } from '../../../domain/tools/tool.ts';
import { adaptSchema } from './adapt-schema.ts';
import type { ModelEndpoint } from './adapter.ts';
import { VENDORS } from './vendors.ts';

/** The lowest limits among the vendors. */
const MAX_TOOLS = 128;
const MAX_IMAGE_BASE64_LENGTH = 5 * 2 ** 20;
const MAX_FILE_BASE64_LENGTH = 18 * 2 ** 20;
const TOOL_NAME_PATTERN = /^[a-zA-Z_][\w-]{0,63}$/;
const CLAUDE_ARGUMENT_NAME_PATTERN = /^[\w.-]{1,64}$/;

/** Converts a tool name to a form that every vendor accepts. */
export function toWireToolName(name: string): string {
  if (TOOL_NAME_PATTERN.test(name)) return name;
  return `_${name.replace(/[^\w-]/g, '_').slice(0, 54)}_${createHash('sha256').update(name).digest('hex').slice(0, 8)}`;
}

const schemaCaches = {
  restricted: new WeakMap<JsonSchema, JsonSchema>(),
  full: new WeakMap<JsonSchema, JsonSchema>(),
};

function adaptSchemaCached(schema: JsonSchema, restricted: boolean): JsonSchema {
  const cache = restricted ? schemaCaches.restricted : schemaCaches.full;
  const adaptedSchema = cache.get(schema) ?? adaptSchema(schema, restricted);
  cache.set(schema, adaptedSchema);
  return adaptedSchema;
}

/** Claude rejects the whole request if one argument has a name like `filter[id]`. */
function moveInvalidArgumentsToDescription(tool: ToolDefinition): ToolDefinition {
  const { properties, required, additionalProperties: _, ...rest } = tool.schema;
  const allProperties = Object.entries(properties ?? {});
  const invalidProperties = allProperties.filter(([name]) => !CLAUDE_ARGUMENT_NAME_PATTERN.test(name));
  if (invalidProperties.length === 0) return tool;
  const invalidPropertiesJson = JSON.stringify({
    properties: Object.fromEntries(invalidProperties),
    required,
  });
  return {
    ...tool,
    description: `${tool.description}\nIt also takes: ${invalidPropertiesJson}`,
    schema: {
      ...rest,
      properties: Object.fromEntries(allProperties.filter((entry) => !invalidProperties.includes(entry))),
    },
  };
}

/** Adapts the tools and attachments of `request` to the endpoint's limits. */
export function adaptRequest({ provider, model }: ModelEndpoint, request: ModelRequest): ModelRequest {
  const restricted = provider !== 'gemini' && model.includes('gemini');
  const adaptedTools = request.tools.slice(0, MAX_TOOLS).map(({ name, description, schema }) => ({
    name: toWireToolName(name),
    description: description.toWellFormed(),
    schema: adaptSchemaCached(schema, restricted),
  }));
  const tools =
    provider === 'claude' || model.includes('claude')
      ? adaptedTools.map(moveInvalidArgumentsToDescription)
      : adaptedTools;

  function getRejectionReason({ mediaType, base64 }: Attachment): string | undefined {
    if (!VENDORS[provider].attachmentMediaTypes.test(mediaType))
      return 'this model cannot read that kind of file';
    const maxLength = mediaType.startsWith('image/') ? MAX_IMAGE_BASE64_LENGTH : MAX_FILE_BASE64_LENGTH;
    return base64.length > maxLength ? 'it is too large for this model' : undefined;
  }

  function adaptMessage(message: ModelMessage): ModelMessage {
    if (message.role === 'assistant') {
      return {
        ...message,
        calls: message.calls.map((call) => ({ ...call, name: toWireToolName(call.name) })),
      };
    }
    const notes = message.attachments
      .filter(getRejectionReason)
      .map((file) => `⟦An attachment (${file.mediaType}) was left out: ${getRejectionReason(file)}.⟧`);
    const attachments = message.attachments.filter((file) => !getRejectionReason(file));
    return { role: 'user', text: [message.text, ...notes].join('\n'), attachments };
  }

  return { ...request, tools, messages: request.messages.map(adaptMessage) };
}
