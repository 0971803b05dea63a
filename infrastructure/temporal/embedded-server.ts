import { EventEmitter } from 'node:events';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { toConductorError } from '../../domain/errors.ts';
import type { Logger } from '../../domain/ports.ts';
import { findFreePort } from '../processes/free-port.ts';
import { TEMPORAL_SERVER_VERSION } from './binary.ts';
import {
  startTemporalServer,
  type TemporalServerOptions,
  type TemporalServerProcess,
} from './server-process.ts';

const CORRUPT_DATABASE_PATTERN = /no such table|malformed|not a database/;
const MAX_START_ATTEMPTS = 10;

/**
 * Runs the Temporal server as a supervised child process. Restarts reuse the port, so clients reconnect
 * automatically.
 */
export class EmbeddedTemporalServer extends EventEmitter<{ restarted: [] }> {
  readonly #log: Logger;
  #options: TemporalServerOptions;
  #server: Promise<TemporalServerProcess>;
  #stopping = false;

  /** Resolves as soon as the process is spawned. */
  static async launch(
    homeDirectory: string,
    binary: string,
    withUi: boolean,
    log: Logger,
  ): Promise<EmbeddedTemporalServer> {
    // The server cannot migrate its database, so each version has its own file. Recovery repopulates a new
    // one.
    const file = join(homeDirectory, 'engine', `temporal-${TEMPORAL_SERVER_VERSION}.db`);
    const uiPort = withUi ? await findFreePort() : undefined;
    return new EmbeddedTemporalServer(
      { binary, databaseFile: file, port: await findFreePort(), uiPort },
      log,
    );
  }

  private constructor(options: TemporalServerOptions, log: Logger) {
    super();
    this.#options = options;
    this.#log = log;
    this.#server = this.#start(MAX_START_ATTEMPTS);
  }

  get port(): number {
    return this.#options.port;
  }

  get uiUrl(): string | undefined {
    return this.#options.uiPort ? `http://127.0.0.1:${this.#options.uiPort}` : undefined;
  }

  /** Resolves once the server is listening. */
  async getPid(): Promise<number> {
    return (await this.#server).pid;
  }

  /** Restarts the server with the UI enabled or disabled. Does nothing if it is already in that state. */
  async setUiEnabled(enabled: boolean): Promise<void> {
    if (enabled === Boolean(this.#options.uiPort)) return;
    this.#options = { ...this.#options, uiPort: enabled ? await findFreePort() : undefined };
    await (await this.#server).kill();
    await this.#server;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#stopping = true;
    await this.#server.then(
      (server) => server.kill(),
      () => {},
    );
  }

  async #start(maxAttempts: number): Promise<TemporalServerProcess> {
    const { databaseFile } = this.#options;
    // A server killed during its first start leaves a partial schema that it cannot repair. The marker
    // records a successful start.
    const markerFile = `${databaseFile}.complete`;
    mkdirSync(dirname(databaseFile), { recursive: true });
    for (let attempt = 1; ; attempt++) {
      if (!existsSync(markerFile) || !existsSync(databaseFile)) {
        for (const suffix of ['.complete', '', '-wal', '-shm'])
          rmSync(databaseFile + suffix, { force: true });
      }
      try {
        const server = await startTemporalServer(this.#options);
        writeFileSync(markerFile, '');
        void server.exited.then((output) => this.#restart(output));
        return server;
      } catch (error) {
        const { message } = toConductorError(error);
        if (attempt >= maxAttempts || this.#stopping) throw error;
        this.#log.warn({ error: message }, 'The engine did not start');
        if (CORRUPT_DATABASE_PATTERN.test(message)) rmSync(markerFile, { force: true });
        await sleep(Math.min(100 * attempt, 5000));
      }
    }
  }

  #restart(output: string): void {
    if (this.#stopping) return;
    this.#log.warn({ output }, 'The engine exited, and is being restarted');
    this.#server = this.#start(Number.POSITIVE_INFINITY);
    this.#server.then(
      () => this.emit('restarted'),
      () => {},
    );
  }
}
