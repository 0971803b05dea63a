import { z } from 'zod';
import { ConductorError } from '../domain/errors.ts';
import type { Job, JobService, JobSpec } from '../domain/schedules/jobs.ts';
import { formatLocalTime } from '../domain/text/format.ts';
import type { Plugin } from '../domain/tools/plugin.ts';
import { defineTool, type ToolContext } from '../domain/tools/tool.ts';

const HINTS =
  `remind, reminder, schedule, scheduled, recurring, every day, every morning, every week, every monday, every hour,
  daily, weekly, nudge me, ping me, poke me, wake me, alarm, timer, in minutes, later, follow up, don't let me forget, cron,
  snooze, pause, digest, recuérdame, recordatorio, cada día, rappelle, rappel, chaque jour, erinnere, erinnerung, jeden tag,
  lembre, lembrete, напомни, каждый день, 提醒, 每天, リマインド, 毎朝, 毎日`.split(/,\s+/);

const textSchema = z.string().trim().min(1).max(8000);
const isActiveOrPaused = (job: Job): boolean => job.status === 'active' || job.status === 'paused';

/** Excludes job runs, so that a triggered job cannot create more jobs. */
const INTERACTIVE_RUN_KINDS = ['chat', 'call', 'mcp'] as const;

export function createCronPlugin(jobs: JobService): Plugin {
  async function getJob(idOrName: string | undefined, { caller }: ToolContext): Promise<Job> {
    const callerJobs = await jobs.list(caller.id);
    const nameMatches = callerJobs.filter(
      (job) => isActiveOrPaused(job) && job.name.toLowerCase() === idOrName?.trim().toLowerCase(),
    );
    const job =
      callerJobs.find(({ id }) => id === idOrName) ?? (nameMatches.length === 1 ? nameMatches[0] : undefined);
    if (job) return job;
    const message = nameMatches.length > 1 ? 'Several jobs have that name.' : 'You have no such job.';
    throw new ConductorError('not-found', message, { hint: 'Use an id from cron_list.' });
  }

  async function resolveJobRef(
    idOrName: string | undefined,
    context: ToolContext,
  ): Promise<{ id: string; name: string }> {
    const { id, name } = await getJob(idOrName, context);
    return { id, name };
  }

  return {
    name: 'cron',
    description: 'Reminders and scheduled tasks',
    hints: HINTS,
    access: 'personal',
    enabledByDefault: true,
    tools: [
      defineTool({
        name: 'cron_schedule',
        description:
          'Schedule a reminder (message, sent as written) or a task (prompt, which you will run). Give one of the two.',
        input: z.object({
          name: textSchema.max(100),
          when: textSchema
            .max(200)
            .describe(
              'In English: "in 20 minutes", "tomorrow at 2pm", "every weekday at 9am"; or ISO, or cron',
            ),
          message: textSchema.optional(),
          prompt: textSchema.optional(),
          timezone: z.string().optional(),
          maxRuns: z.int().min(1).optional(),
          tags: z.array(z.string()).optional(),
        }),
        effect: 'instruct',
        repeatable: true,
        private: false,
        allowedRunKinds: [...INTERACTIVE_RUN_KINDS, 'cycle'],
        async prepare({ name, when, message, prompt, timezone, maxRuns, tags }, context): Promise<JobSpec> {
          const jobText = message ?? prompt;
          if (!jobText || (message && prompt))
            throw new ConductorError('invalid', 'Give either message or prompt.');
          const timing = await jobs.parseSchedule(
            when,
            timezone ?? context.caller.timezone,
            context.proposedAt,
          );
          return {
            name,
            action: message ? 'message' : 'prompt',
            text: jobText,
            ...timing,
            maxRuns: maxRuns ?? null,
            tags: tags ?? [],
          };
        },
        getEffect: ({ action }) => (action === 'message' ? 'add' : 'instruct'),
        describe: ({ name, words }) => `Schedule "${name}", ${words}`,
        async run(spec, { idempotencyKey: id, caller, origin, hasUntrustedInput }) {
          const job = await jobs.add(
            spec,
            { id, personId: caller.id, origin, hasUntrustedInput },
            Date.now(),
          );
          const nextRuns = await jobs.formatNextOccurrences(
            job,
            (job.nextAt ?? Date.now()) - 1,
            Math.min(3, job.maxRuns ?? 3),
          );
          return { id, schedule: job.words, next: nextRuns, timezone: job.timezone };
        },
      }),
      defineTool({
        name: 'cron_list',
        description: 'List your reminders and scheduled tasks.',
        input: z.object({ includePaused: z.boolean().default(true), tag: z.string().optional() }),
        effect: 'read',
        runsAsLocalActivity: true,
        async run({ includePaused, tag }, context) {
          const matchingJobs = (await jobs.list(context.caller.id)).filter(
            (job) =>
              (includePaused ? isActiveOrPaused(job) : job.status === 'active') &&
              (!tag || job.tags.includes(tag)),
          );
          if (matchingJobs.some((job) => job.hasUntrustedInput)) context.markUntrusted();
          return matchingJobs.map(({ id, name, action, text: jobText, words, status, nextAt, timezone }) => ({
            id,
            name,
            [action]: jobText,
            schedule: words,
            next: status === 'active' && nextAt ? `${formatLocalTime(nextAt, timezone)} ${timezone}` : status,
          }));
        },
      }),
      defineTool({
        name: 'cron_cancel',
        description: 'Cancel a job, by id or name.',
        input: z.object({ id: z.string().optional(), name: z.string().optional() }),
        effect: 'change',
        repeatable: true,
        prepare: ({ id, name }, context) => resolveJobRef(id ?? name, context),
        describe: ({ name }) => `Cancel the job "${name}"`,
        async run({ id }, context) {
          await jobs.setStatus(await getJob(id, context), 'cancelled');
          return `The job is ${(await getJob(id, context)).status}.`;
        },
      }),
      defineTool({
        name: 'cron_pause',
        description: 'Pause or resume a job.',
        input: z.object({ id: z.string(), paused: z.boolean() }),
        effect: 'change',
        repeatable: true,
        allowedRunKinds: INTERACTIVE_RUN_KINDS,
        prepare: async ({ id, paused }, context) => ({ ...(await resolveJobRef(id, context)), paused }),
        describe: ({ name, paused }) => `${paused ? 'Pause' : 'Resume'} the job "${name}"`,
        async run({ id, paused }, context) {
          await jobs.setStatus(await getJob(id, context), paused ? 'paused' : 'active');
          return `The job is ${(await getJob(id, context)).status}.`;
        },
      }),
      defineTool({
        name: 'cron_history',
        description: "A job's recent runs.",
        input: z.object({ id: z.string(), limit: z.int().min(1).max(100).default(10) }),
        effect: 'read',
        runsAsLocalActivity: true,
        async run({ id, limit }, context) {
          const job = await getJob(id, context);
          const runs = (await jobs.listRuns(job, limit)).map((run) => ({
            run: run.id,
            due: formatLocalTime(run.dueAt, job.timezone),
            ran: formatLocalTime(run.firedAt, job.timezone),
            status: run.status,
            missed: run.missed || undefined,
          }));
          return { timezone: job.timezone, runs };
        },
      }),
      defineTool({
        name: 'cron_run_now',
        description: 'Run a job once now, beside its schedule.',
        input: z.object({ id: z.string() }),
        effect: 'change',
        repeatable: true,
        allowedRunKinds: INTERACTIVE_RUN_KINDS,
        prepare: ({ id }, context) => resolveJobRef(id, context),
        describe: ({ name }) => `Run the job "${name}" now`,
        async run({ id }, context) {
          await jobs.runNow(await getJob(id, context), `${context.idempotencyKey}-now`);
          return 'Started. The result goes to the chat that created the job.';
        },
      }),
    ],
  };
}
