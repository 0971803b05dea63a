import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  CallToolRequestSchema,
  type CallToolResult,
  ListToolsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { toConductorError } from '../../domain/errors.ts';
import { VERSION } from '../../infrastructure/version.ts';
import type { McpBackend } from './backend.ts';
import type { McpCaller, McpCallOutcome } from './job.ts';
import type { McpServerSession } from './session.ts';
import { listMcpTools, STATUS_TOOL_NAME, watchMcpTools } from './tool-list.ts';

const INSTRUCTIONS = `Risky calls wait for the owner's approval, and slow ones carry on in the background. Either returns a handle: tell the user, and fetch the result with ${STATUS_TOOL_NAME} rather than call again.`;
/** Timeout for an approval prompt in the client. The approval request itself never expires. */
const PROMPT_TIMEOUT_MS = 60 * 60_000;
/** A required checkbox, because some clients accept an empty form without displaying it. */
const APPROVAL_FORM = {
  type: 'object' as const,
  properties: { approve: { type: 'boolean' as const, title: 'Approve' } },
  required: ['approve'],
};

/** Serves one client over `transport` until it closes. */
export async function serveMcpClient(backend: McpBackend, transport: Transport): Promise<void> {
  const server = new Server(
    { name: 'conductor', title: 'Conductor', version: VERSION },
    { capabilities: { tools: { listChanged: true } }, instructions: INSTRUCTIONS },
  );
  let session: Promise<McpServerSession> | undefined;
  let stopWatching: (() => void) | undefined;
  server.onclose = () => stopWatching?.();

  server.setRequestHandler(ListToolsRequestSchema, async () => {
    stopWatching ??= watchMcpTools(backend, () => void server.sendToolListChanged().catch(() => {}));
    return { tools: await listMcpTools(backend) };
  });

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, request) => {
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const caller: McpCaller = {
      signal: request.signal,
      // A client that disconnected or timed out may still fetch the result later.
      isCancelled: () =>
        request.signal.aborted &&
        server.transport !== undefined &&
        !/timed? ?out/i.test(String(request.signal.reason)),
      reportProgress(message) {
        if (progressToken === undefined) return;
        const update = { progressToken, progress: ++progress, message };
        request.sendNotification({ method: 'notifications/progress', params: update }).catch(() => {});
      },
      async requestConfirmation(message, signal) {
        if (!server.getClientCapabilities()?.elicitation?.form) return undefined;
        const options = { signal, timeout: PROMPT_TIMEOUT_MS, relatedRequestId: request.requestId };
        const { action, content } = await server.elicitInput(
          { message, requestedSchema: APPROVAL_FORM },
          options,
        );
        if (action === 'accept') return content ? content.approve === true : undefined;
        return action === 'decline' ? false : undefined;
      },
    };
    try {
      session ??= import('./session.ts').then(({ McpServerSession }) => new McpServerSession(backend));
      return toCallToolResult(await (await session).callTool(params.name, params.arguments ?? {}, caller));
    } catch (error) {
      return toCallToolResult({ state: 'failed', text: toConductorError(error).messageWithHint });
    }
  });

  await server.connect(transport);
}

function toCallToolResult({ state, text, handle }: McpCallOutcome): CallToolResult {
  const content = [{ type: 'text' as const, text }];
  if (handle) return { content, structuredContent: { status: state, handle, message: text } };
  return state === 'failed' ? { content, isError: true } : { content };
}
