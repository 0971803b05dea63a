import { toConductorError } from '../../domain/errors.ts';
import type { Config } from '../../domain/ports.ts';
import type { HubStatus } from '../../infrastructure/control/client.ts';
import type { TemporalClient } from '../../infrastructure/temporal/client.ts';
import type { WorkflowNotifier } from '../../infrastructure/temporal/workflow-notifier.ts';
import type { AppContext } from '../../services/app-context.ts';
import type { CliHost } from './host.ts';
import { printToStderr } from './output.ts';

/**
 * Dependencies of a command. The `AppContext` and the Temporal client are opened lazily and released by
 * `close`.
 */
export class Cli {
  readonly host: CliHost;
  readonly env: Config['env'];
  #context: Promise<AppContext> | undefined;
  #checkedHubPid: number | undefined;
  #connection: { readonly pid: number; readonly temporal: Promise<TemporalClient> } | undefined;

  constructor(host: CliHost, env: Config['env']) {
    this.host = host;
    this.env = env;
  }

  /** True if both stdin and stdout are TTYs. */
  get isInteractive(): boolean {
    return Boolean(process.stdin.isTTY && process.stdout.isTTY);
  }

  getContext(): Promise<AppContext> {
    this.#context ??= import('../../services/app-context.ts').then(({ openAppContext }) =>
      openAppContext(this.env, (error) =>
        printToStderr(`${toConductorError(error).messageWithHint} The last good settings stay in force.`),
      ),
    );
    return this.#context;
  }

  /** Returns a notifier that signals through the hub, starting the hub in the background if necessary. */
  async getNotifier(): Promise<WorkflowNotifier> {
    const { createSignalProxy } = await import('../../infrastructure/control/signal-proxy.ts');
    const { assertWorkflowFormat } = await import('../../services/recovery/workflow-format.ts');
    await this.#ensureHub();
    const { db, config } = await this.getContext();
    // Fails before the caller stores work that a hub from before an upgrade would run unannounced.
    await assertWorkflowFormat(db);
    return createSignalProxy(config.homeDirectory, () => this.#ensureHub());
  }

  /** Returns a direct client of the hub's Temporal server, for operations other than signals. */
  async getTemporalClient(): Promise<TemporalClient> {
    const { connectToHub } = await import('./background-hub.ts');
    const hub = await this.#ensureHub();
    // A restarted hub listens on a different port.
    if (this.#connection?.pid !== hub.pid) {
      void this.#disconnect();
      this.#connection = { pid: hub.pid, temporal: connectToHub(this, hub) };
    }
    const connection = this.#connection;
    return connection.temporal.catch((error: unknown) => {
      // Do not cache a failed connection: Temporal may be restarting.
      if (this.#connection === connection) this.#connection = undefined;
      throw error;
    });
  }

  async #ensureHub(): Promise<HubStatus> {
    const { ensureHub, warnAboutIgnoredVariables } = await import('./background-hub.ts');
    const hub = await ensureHub(this);
    if (this.#checkedHubPid !== hub.pid) {
      this.#checkedHubPid = hub.pid;
      await warnAboutIgnoredVariables(this);
    }
    return hub;
  }

  async #disconnect(): Promise<void> {
    await this.#connection?.temporal.then(
      (temporal) => temporal[Symbol.asyncDispose](),
      () => {},
    );
  }

  async close(): Promise<void> {
    await this.#disconnect();
    await this.#context?.then(
      (context) => context[Symbol.asyncDispose](),
      () => {},
    );
  }
}
