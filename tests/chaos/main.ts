// `npm run chaos`. docs/chaos.md has the method and the options.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { ensureTemporalBinary } from '../../infrastructure/temporal/binary.ts';
import { createDatabase, startPostgres } from '../support/postgres.ts';
import type { KillTarget } from './deployment.ts';
import { STEPS } from './journal.ts';
import { copyProduct, type Patch } from './product-copy.ts';
import { mergeCounts, printRun, printTotals, readRuns, sumCounts } from './report.ts';
import { type ChaosPlan, runChaos } from './run-chaos.ts';
import { SAFEGUARDS } from './safeguards.ts';
import { createSeededRandom } from './seeded-random.ts';

const MAX_KILLS_PER_RUN = 50;
const DEFAULT_PLAN = {
  steps: [...STEPS, 'log', 'send', 'send'],
  faultRate: 0.08,
  randomKillRate: 0.2,
} satisfies Partial<ChaosPlan>;
const TARGETS_BY_SETUP = {
  sqlite: ['hub', 'engine'],
  postgres: ['hub', 'engine'],
  scaled: ['hub', 'engine', 'worker', 'worker'],
} as const satisfies Record<string, KillTarget[]>;
type Setup = keyof typeof TARGETS_BY_SETUP;

const stringOption = { type: 'string' } as const;
const flags = {
  kills: stringOption,
  minutes: stringOption,
  seed: stringOption,
  setups: stringOption,
  record: stringOption,
  only: stringOption,
  safeguards: { type: 'boolean' },
} as const;
const parsed = z
  .object({
    kills: z.coerce.number().int().positive().default(500),
    minutes: z.coerce.number().positive().default(90),
    seed: z.string().default('1'),
    setups: z
      .string()
      .default('sqlite,scaled,postgres')
      .transform((list) => list.split(','))
      .pipe(z.array(z.enum(['sqlite', 'postgres', 'scaled']))),
    record: z.string().optional(),
    only: z.string().default(''),
    safeguards: z.boolean().default(false),
  })
  .safeParse(parseArgs({ options: flags }).values);
if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
const options = parsed.data;

const temporalBinary = await ensureTemporalBinary(process.env, console.error);
const needsPostgres = !options.safeguards && options.setups.some((setup) => setup !== 'sqlite');
const postgres = needsPostgres ? await startPostgres() : undefined;
if (needsPostgres && !postgres)
  throw new Error('PostgreSQL was not found. Install it, or pass --setups sqlite.');
const buildDirectory = mkdtempSync(join(tmpdir(), 'conductor-chaos-'));
copyProduct(buildDirectory);

/**
 * Runs `plan` on a copy of the build. A failed run without `patches` keeps its home directory, logs and
 * journal.
 */
async function runSetup(setup: Setup, plan: ChaosPlan, patches: Patch[] = []) {
  const directory = mkdtempSync(join(tmpdir(), 'conductor-chaos-'));
  const executable = copyProduct(directory, patches, buildDirectory);
  const databaseUrl = setup === 'sqlite' ? undefined : await createDatabase(postgres!.url);
  const result = await runChaos(
    { directory, executable, temporalBinary, databaseUrl, scaled: setup === 'scaled' },
    plan,
  );
  const hasFailed = result.violations.length + result.crashes.length > 0;
  if (hasFailed && patches.length === 0)
    writeFileSync(join(directory, 'result.json'), JSON.stringify(result, null, 1));
  else rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  return { ...result, hasFailed, directory };
}

async function runKillMatrix() {
  const deadline = Date.now() + options.minutes * 60_000;
  const runs = options.record ? readRuns(options.record) : [];
  const getKillCounts = () => mergeCounts(runs, 'kills');
  while (sumCounts(getKillCounts()) < options.kills && Date.now() < deadline) {
    const setup = options.setups[runs.length % options.setups.length]!;
    const seed = `${options.seed}.${runs.length}`;
    const { pickItem } = createSeededRandom(seed);
    const length = Math.min(MAX_KILLS_PER_RUN, options.kills - sumCounts(getKillCounts()));
    const targets = Array.from({ length }, () => pickItem<KillTarget>(TARGETS_BY_SETUP[setup]));
    const plan: ChaosPlan = { ...DEFAULT_PLAN, seed, targets, previousKills: getKillCounts(), deadline };
    const { journal: _, hasFailed, directory, ...result } = await runSetup(setup, plan);
    runs.push({ ...result, seed, setup });
    if (options.record) writeFileSync(options.record, JSON.stringify(runs));
    printRun(runs.at(-1)!);
    if (hasFailed) console.log(`  Its journal and logs are in ${directory}`);
  }
  printTotals(runs);
  if (runs.some(({ violations, crashes }) => violations.length + crashes.length > 0)) process.exitCode = 1;
}

async function checkSafeguards() {
  const safeguards = SAFEGUARDS.filter(({ name }) => name.includes(options.only));
  for (const { name, patches, expectedRule, plan } of safeguards) {
    const basePlan = { seed: options.seed, faultRate: 0, randomKillRate: 0, settleTimeoutMs: 30_000 };
    const { violations } = await runSetup('sqlite', { ...basePlan, ...plan }, patches);
    const violationCount = violations.filter(({ rule }) => rule === expectedRule).length;
    console.log(
      `Without ${name}: ${violationCount > 0 ? `caught, ${violationCount} × "${expectedRule}"` : 'NOT CAUGHT'}`,
    );
    if (violationCount === 0) process.exitCode = 1;
  }
}

try {
  await (options.safeguards ? checkSafeguards() : runKillMatrix());
} finally {
  await postgres?.stop();
  rmSync(buildDirectory, { recursive: true, force: true });
}
