import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import { createMcpSecretRedactor, type McpServerConfig } from '../../../domain/tools/mcp-server-config.ts';
import { readCache, writeCache } from '../../../infrastructure/files/cache-file.ts';
import { getToolCacheDirectory } from '../../../infrastructure/files/home-files.ts';
import type { McpSession, McpToolDefinition } from './session.ts';

/** Long enough for `npx` to download a server on first use. */
const START_TIMEOUT_MS = 60_000;

/** A server's cached tool list. `problem` is the error message if its last start failed. */
export interface McpToolList {
  readonly tools: readonly McpToolDefinition[];
  readonly problem?: string;
}

interface ConnectionOptions {
  /** Disables caching of a failure, because the definition may be a candidate to replace a working one. */
  readonly isProbe?: boolean;
}

export function getToolCachePath(homeDirectory: string, name: string): string {
  return join(getToolCacheDirectory(homeDirectory), `${name}.json`);
}

/**
 * Connection to an external MCP server. Connects lazily on the first call, and reconnects on the first call
 * after a disconnect.
 */
export class McpServerConnection {
  readonly name: string;
  readonly definition: McpServerConfig;
  readonly #cacheFile: string;
  readonly #cacheKey: string;
  readonly #redact: (text: string) => string;
  readonly #isProbe: boolean;
  #session: Promise<McpSession> | undefined;

  constructor(
    homeDirectory: string,
    name: string,
    definition: McpServerConfig,
    { isProbe = false }: ConnectionOptions = {},
  ) {
    this.#isProbe = isProbe;
    this.name = name;
    this.definition = definition;
    this.#cacheFile = getToolCachePath(homeDirectory, name);
    const { command, args, cwd, env = {}, url, headers = {} } = definition;
    this.#cacheKey = createHash('sha256')
      .update(JSON.stringify([command, args, cwd, env, url, headers]))
      .digest('hex');
    this.#redact = createMcpSecretRedactor(definition);
  }

  /** Reads the cache without starting the server. */
  getCachedToolList(): McpToolList | undefined {
    return readCache(this.#cacheFile, this.#cacheKey);
  }

  /** Fetches the tool list over a temporary session. */
  async discoverTools(): Promise<McpToolList> {
    await (await this.#openSession(() => {})).close();
    return this.getCachedToolList() ?? { tools: [] };
  }

  async callTool(toolName: string, args: unknown, signal: AbortSignal): Promise<string> {
    const session = await this.#getSession();
    // The call may have been aborted while the server was starting.
    signal.throwIfAborted();
    try {
      return this.#redact(await session.callTool(toolName, args, signal));
    } catch (error) {
      const { code, message } = toConductorError(error);
      throw new ConductorError(code, this.#redact(message));
    }
  }

  async close(): Promise<void> {
    await (await this.#session?.catch(() => undefined))?.close();
  }

  #getSession(): Promise<McpSession> {
    if (this.#session) return this.#session;
    const clearSession = (): void => {
      if (this.#session === sessionPromise) this.#session = undefined;
    };
    const sessionPromise = this.#openSession(clearSession);
    sessionPromise.catch(clearSession);
    this.#session = sessionPromise;
    return sessionPromise;
  }

  async #openSession(onClose: () => void): Promise<McpSession> {
    const { openMcpSession } = await import('./session.ts');
    let session: McpSession | undefined;
    const onToolsChanged = (): void => void (session && this.#refreshToolList(session).catch(() => {}));
    try {
      session = await openMcpSession(
        this.definition,
        { onClose, onToolsChanged },
        AbortSignal.timeout(START_TIMEOUT_MS),
      );
      await this.#refreshToolList(session);
      return session;
    } catch (error) {
      await session?.close();
      const cause = this.#redact(toConductorError(error).message).replace(/\s+/g, ' ');
      const errorMessage = `The MCP server ${this.name} could not be reached. ${cause.slice(0, 600)}`;
      if (!this.#isProbe)
        await writeCache(this.#cacheFile, this.#cacheKey, {
          tools: this.getCachedToolList()?.tools ?? [],
          problem: errorMessage,
        });
      throw new ConductorError('connection-failed', errorMessage);
    }
  }

  async #refreshToolList(session: McpSession): Promise<void> {
    const tools = await session.listTools(AbortSignal.timeout(START_TIMEOUT_MS));
    const redactedTools = tools.map((tool) => ({
      ...tool,
      description: this.#redact(tool.description ?? ''),
    }));
    await writeCache(this.#cacheFile, this.#cacheKey, { tools: redactedTools });
  }
}
