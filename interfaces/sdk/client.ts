import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import type { InputSchema } from '../../domain/tools/sdk.ts';
import { VERSION } from '../../infrastructure/version.ts';
import { STATUS_TOOL_NAME } from '../mcp/tool-list.ts';
import {
  type ConductorClientOptions,
  createClientTransport,
  type StdioTransportOptions,
} from './transport.ts';

export interface MCPTool {
  name: string;
  description: string;
  inputSchema: InputSchema;
  annotations?: Partial<
    Record<'readOnlyHint' | 'destructiveHint' | 'idempotentHint' | 'openWorldHint', boolean>
  >;
}

export interface MCPCallResult {
  content: { type: 'text'; text: string }[];
  isError?: boolean;
  /** Set while the call waits for approval. Pass `handle` to `conductor_status` for its result. */
  structuredContent?: { status: 'waiting' | 'running'; handle: string; message: string };
}

/** Calls Conductor's tools from a program, under the same policy and approvals as every other caller. */
export class ConductorClient {
  readonly #options: ConductorClientOptions | Partial<StdioTransportOptions>;
  #connectPromise: Promise<Client> | undefined;
  #client: Client | undefined;

  constructor(options: ConductorClientOptions | Partial<StdioTransportOptions> = { transport: 'stdio' }) {
    this.#options = options;
  }

  async connect(): Promise<void> {
    this.#connectPromise ??= this.#openClient();
    try {
      await this.#connectPromise;
    } catch (error) {
      this.#connectPromise = undefined;
      const { code, message } = toConductorError(error);
      const hint =
        this.#options.transport === 'http' && code === 'connection-failed'
          ? ' Is `conductor mcp start --http` running?'
          : '';
      throw new ConductorError(code, `Conductor did not accept the connection. ${message}${hint}`, {
        cause: error,
      });
    }
  }

  async disconnect(): Promise<void> {
    const client = await this.#connectPromise?.catch(() => undefined);
    const transport: { terminateSession?(): Promise<void> } = Object(client?.transport);
    await transport.terminateSession?.().catch(() => {});
    await client?.close();
  }

  isConnected(): boolean {
    return this.#client !== undefined;
  }

  async listTools(): Promise<MCPTool[]> {
    return (await this.#getConnectedClient().listTools()).tools as MCPTool[];
  }

  /** Waits until the tool finishes, but not for an approval. A tool error is a result with `isError`. */
  async call(name: string, args: Record<string, unknown> = {}): Promise<MCPCallResult> {
    const options = { onprogress() {}, resetTimeoutOnProgress: true };
    const result = (await this.#getConnectedClient().callTool(
      { name, arguments: args },
      undefined,
      options,
    )) as MCPCallResult;
    const { status, handle } = result.structuredContent ?? {};
    return status === 'running' ? this.call(STATUS_TOOL_NAME, { handle }) : result;
  }

  /** Returns the text of the result. Throws on a tool error, or if the call is waiting for approval. */
  async callText(name: string, args?: Record<string, unknown>): Promise<string> {
    const { content, isError, structuredContent } = await this.call(name, args);
    const text = content.map((block) => block.text).join('\n');
    if (isError || structuredContent?.status === 'waiting') throw new ConductorError('failed', text);
    return text;
  }

  async #openClient(): Promise<Client> {
    const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
    const client = new Client({ name: 'durable-conductor', version: VERSION });
    await client.connect(await createClientTransport(this.#options));
    client.onclose = () => {
      this.#client = undefined;
      this.#connectPromise = undefined;
    };
    this.#client = client;
    return client;
  }

  #getConnectedClient(): Client {
    if (!this.#client)
      throw new ConductorError('configuration', 'The client is not connected. Call connect() first.');
    return this.#client;
  }
}
