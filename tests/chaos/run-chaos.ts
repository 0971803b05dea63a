import { setTimeout as sleep } from 'node:timers/promises';
import { checkJournal } from './check.ts';
import { createDeployment, type DeploymentOptions, type KillTarget } from './deployment.ts';
import { startFakeServices } from './fake-services.ts';
import type { BotMessage, Job, Journal, Platform, Step } from './journal.ts';
import { connectMcpClient } from './mcp-client.ts';
import { createSimulatedOwner } from './owner.ts';
import { type FaultOptions, ProcessKiller } from './process-killer.ts';
import { createSeededRandom, type SeededRandom } from './seeded-random.ts';

export interface ChaosPlan extends FaultOptions {
  seed: string;
  /** The processes to kill, in order. */
  targets: KillTarget[];
  steps: Step[];
  /** Epoch milliseconds after which no kill starts. */
  deadline?: number;
  /** Timeout for open jobs after the last kill. A job still open then is reported as unanswered. */
  settleTimeoutMs?: number;
}

const TICK_MS = 150;
const PLATFORM_ROTATION: Platform[] = ['telegram', 'telegram', 'slack', 'slack', 'mcp'];
/** All of a chat's jobs may join one turn, so they must fit within its round limit. */
const MAX_JOBS_PER_CHAT = 3;
const OPEN_JOB_LIMITS = { normal: 6, max: 24 };
/** Longer than the heartbeat timeout, after which a retry could send a duplicate. */
const DRAIN_TIMEOUT_MS = 6000;

function createJobGenerator(
  { steps }: ChaosPlan,
  random: SeededRandom,
  createChatId: (platform: Platform, jobNumber: number) => string,
) {
  const currentChatJobs = new Map<Platform, Job[]>();
  let jobNumber = 0;
  return (): Job => {
    const platform = PLATFORM_ROTATION[jobNumber++ % PLATFORM_ROTATION.length]!;
    const chatJobs = currentChatJobs.get(platform) ?? [];
    const joinsChat =
      platform !== 'mcp' &&
      chatJobs.length > 0 &&
      chatJobs.length < MAX_JOBS_PER_CHAT &&
      random.nextBoolean(0.6);
    // An MCP client has no chat to which a scheduled job could reply.
    const allowedSteps = steps.filter(
      (step) => platform !== 'mcp' || (step !== 'remind' && step !== 'later'),
    );
    const job = {
      id: `j${jobNumber}`,
      platform,
      chat: joinsChat ? chatJobs[0]!.chat : createChatId(platform, jobNumber),
      steps: Array.from({ length: 1 + random.nextInt(3) }, () => random.pickItem(allowedSteps)),
    };
    currentChatJobs.set(platform, joinsChat ? [...chatJobs, job] : [job]);
    return job;
  };
}

/**
 * Submits jobs while killing each of `plan.targets`, waits for open jobs to finish, and checks the journal.
 */
export async function runChaos(options: DeploymentOptions, plan: ChaosPlan) {
  const createActorRandom = (actor: string) => createSeededRandom(`${plan.seed}:${actor}`);
  const killer = new ProcessKiller(plan, {
    kills: createActorRandom('kills'),
    network: createActorRandom('network'),
  });
  const services = await startFakeServices(killer);
  const deployment = await createDeployment(options, services);
  const owner = createSimulatedOwner(services, createActorRandom('owner'));
  const generateJob = createJobGenerator(plan, createActorRandom('jobs'), owner.createChatId);
  let mcp: Awaited<ReturnType<typeof connectMcpClient>> | undefined;
  let ticker: NodeJS.Timeout | undefined;
  const journal: Journal = {
    events: services.events,
    messages: [],
    rejectedRequests: services.model.violations,
  };
  const openJobs = new Set<Job>();
  let lastSubmittedAt = 0;

  function runTick() {
    journal.messages = [...owner.pollChats(), ...mcp!.messages];
    for (const job of openJobs) {
      const isJobReply = ({ chat, text }: BotMessage) =>
        chat === job.chat && (job.platform === 'mcp' || text.includes(` ${job.id}=`));
      if (journal.messages.some(isJobReply)) openJobs.delete(job);
    }
    // Interrupted jobs stall until a timeout, so a kill that awaits a boundary needs new jobs.
    const openJobLimit =
      killer.isAwaitingBoundary && Date.now() - lastSubmittedAt > 400
        ? OPEN_JOB_LIMITS.max
        : OPEN_JOB_LIMITS.normal;
    if (!killer.isActive || openJobs.size >= openJobLimit) return;
    const job = generateJob();
    lastSubmittedAt = Date.now();
    openJobs.add(job);
    services.events.push({ type: 'job-submitted', job });
    (job.platform === 'mcp' ? mcp! : owner).submitJob(job);
  }

  try {
    await deployment.ensureRunning();
    mcp = await connectMcpClient(options.executable, deployment);
    killer.isActive = true;
    for (let index = 0; index < OPEN_JOB_LIMITS.normal; index++) runTick();
    ticker = setInterval(runTick, TICK_MS);
    for (const target of plan.targets) {
      if (Date.now() < (plan.deadline ?? Number.POSITIVE_INFINITY))
        await killer.killAndRestart(deployment, target);
    }
    killer.isActive = false;

    const faultsStoppedAt = Date.now();
    const hasPendingWork = () =>
      checkJournal(journal).violations.some(
        ({ rule }) => rule === 'unanswered' || rule === 'left unfinished',
      );
    while (hasPendingWork() && Date.now() - faultsStoppedAt < (plan.settleTimeoutMs ?? 150_000))
      await sleep(500);
    const settledMs = Date.now() - faultsStoppedAt;
    await sleep(Math.max(1000, DRAIN_TIMEOUT_MS - settledMs));
    const { kills, faults } = killer;
    return {
      ...checkJournal(journal),
      journal,
      kills,
      faults,
      settledMs,
      crashes: [...deployment.crashes],
    };
  } finally {
    clearInterval(ticker);
    await mcp?.close();
    await deployment.stop();
    services.close();
  }
}
