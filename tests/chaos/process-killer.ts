import { setTimeout as sleep } from 'node:timers/promises';
import type { Deployment, KillTarget } from './deployment.ts';
import { type FaultInjector, NETWORK_FAULTS, type NetworkFault, PHASES, type Phase } from './fault-proxy.ts';
import type { SeededRandom } from './seeded-random.ts';

/**
 * A frequently hit boundary is skipped for up to `maxSkip`. If none matches within `timeout`, the kill
 * happens anyway.
 */
const BOUNDARY_WAIT_MS = { maxSkip: 2000, timeout: 8000 };
const MAX_RANDOM_DELAY_MS = 1500;

/** Occurrence counts by name. */
export type Counts = Record<string, number>;

export function incrementCount(counts: Counts, name: string, amount = 1) {
  counts[name] = (counts[name] ?? 0) + amount;
}

export interface FaultOptions {
  /** Probability that a request gets a network fault. */
  faultRate: number;
  /** Probability that a kill happens at a random time instead of at a step boundary. */
  randomKillRate: number;
  /** Restricts boundary kills to the kill points that match. */
  killPointPattern?: RegExp;
  /** Kill counts of earlier runs by kill point, so that this run prefers the least covered. */
  previousKills?: Counts;
}

/**
 * Schedules process kills and network faults.
 * A kill point is a target and a step boundary, such as `hub: slack send acted`.
 */
export class ProcessKiller implements FaultInjector {
  readonly kills: Counts = {};
  readonly faults: Counts = {};
  isActive = false;
  readonly #options: FaultOptions;
  readonly #generators: Record<'kills' | 'network', SeededRandom>;
  #onBoundary: ((boundary: string) => Promise<void> | undefined) | undefined;

  constructor(options: FaultOptions, generators: Record<'kills' | 'network', SeededRandom>) {
    this.#options = options;
    this.#generators = generators;
  }

  /** Whether a kill is waiting for a step boundary. */
  get isAwaitingBoundary() {
    return this.#onBoundary !== undefined;
  }

  pickFault(): NetworkFault | undefined {
    if (!this.isActive || !this.#generators.network.nextBoolean(this.#options.faultRate)) return undefined;
    const fault = this.#generators.network.pickItem(NETWORK_FAULTS);
    incrementCount(this.faults, fault);
    return fault;
  }

  shouldDelay() {
    return this.isActive && this.#generators.network.nextBoolean(0.2);
  }

  async onBoundary(kind: string, phase: Phase) {
    await this.#onBoundary?.(`${kind} ${phase}`);
  }

  /** Kills `target` and resolves once it has restarted. */
  async killAndRestart(deployment: Deployment, target: KillTarget) {
    const { kills: random } = this.#generators;
    const [isRandomKill, delayMs, shouldKillAgain] = [
      random.nextBoolean(this.#options.randomKillRate),
      random.nextInt(MAX_RANDOM_DELAY_MS),
      random.nextBoolean(0.5),
    ];
    const phase = random.pickItem(PHASES);
    const kill = await deployment.prepareKill(target);
    if (isRandomKill) await sleep(delayMs);
    const killPoint = isRandomKill ? undefined : await this.#killAtBoundary(target, phase, kill);
    if (!killPoint) await kill();
    incrementCount(this.kills, killPoint ?? `${target}: at random`);
    if (
      isRandomKill &&
      shouldKillAgain &&
      target === 'hub' &&
      (await deployment.killWhileStarting(2 * delayMs))
    )
      incrementCount(this.kills, 'hub: while starting');
    await deployment.ensureRunning();
  }

  /** Calls `kill` at the next matching boundary and returns the kill point, or `undefined` on timeout. */
  async #killAtBoundary(target: KillTarget, phase: Phase, kill: () => Promise<void>) {
    const startedAt = Date.now();
    const { killPointPattern = new RegExp(phase), previousKills = {} } = this.#options;
    const triggeredKill = await new Promise<{ killPoint: string; killed: Promise<void> } | undefined>(
      (resolve) => {
        const timer = setTimeout(() => resolve((this.#onBoundary = undefined)), BOUNDARY_WAIT_MS.timeout);
        this.#onBoundary = (boundary) => {
          const killPoint = `${target}: ${boundary}`;
          // The skip period grows with the kill point's hit count.
          const hitCount = (previousKills[killPoint] ?? 0) + (this.kills[killPoint] ?? 0);
          if (
            !killPointPattern.test(killPoint) ||
            Date.now() - startedAt < BOUNDARY_WAIT_MS.maxSkip * (1 - 1 / (1 + hitCount))
          )
            return undefined;
          this.#onBoundary = undefined;
          clearTimeout(timer);
          const killed = kill();
          resolve({ killPoint, killed });
          return killed;
        };
      },
    );
    await triggeredKill?.killed;
    return triggeredKill?.killPoint;
  }
}
