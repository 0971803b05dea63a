// Checks a run's invariants from its journal alone, without access to the product's code, store or logs.
import {
  type BotMessage,
  getScheduledJob,
  type Job,
  type Journal,
  type JournalEvent,
  type StepOutcome,
} from './journal.ts';

export type Rule =
  | 'unanswered'
  | 'handled twice'
  | 'write repeated'
  | 'step repeated'
  | 'ran unapproved'
  | 'ran after denial'
  | 'untrue report'
  | 'message repeated'
  | 'left unfinished'
  | 'stray message'
  | 'bad transcript';

export interface CheckResult {
  violations: { rule: Rule; detail: string }[];
  /** Counts of events that violate no invariant. */
  counts: Record<string, number>;
}

const WRITE_STEPS = ['log', 'book', 'file', 'send'];
/** Notices that the bot may send besides reports, reminders and cards. */
const NOTICE_PATTERN = /That was already decided|I will keep trying/;
/**
 * An MCP request fails with this error while the model is unavailable, since the client cannot wait for
 * retries.
 */
const MODEL_UNAVAILABLE_PATTERN = /^The model server\b/;

export function checkJournal(journal: Journal): CheckResult {
  const result: CheckResult = { violations: [], counts: {} };
  const context: CheckContext = {
    ...journal,
    assertRule(condition, rule, detail) {
      if (!condition) result.violations.push({ rule, detail });
    },
    incrementCount(name) {
      result.counts[name] = (result.counts[name] ?? 0) + 1;
    },
  };
  for (const { job } of filterEvents(journal.events, 'job-submitted')) checkJob(context, job);
  checkMessages(context);
  const duplicateJobIds = filterEvents(journal.events, 'model-request').flatMap(({ jobs }) =>
    jobs.filter((id, index) => jobs.indexOf(id) < index),
  );
  for (const id of new Set(duplicateJobIds))
    context.assertRule(false, 'handled twice', `${id} is in a transcript twice`);
  for (const reason of journal.rejectedRequests) context.assertRule(false, 'bad transcript', reason);
  return result;
}

interface CheckContext extends Journal {
  assertRule(condition: boolean, rule: Rule, detail: string): void;
  incrementCount(name: string): void;
}

function filterEvents<Type extends JournalEvent['type']>(events: JournalEvent[], type: Type) {
  return events.filter((event): event is Extract<JournalEvent, { type: Type }> => event.type === type);
}

/**
 * Records a duplicate message. It is allowed only on Telegram, which has no API to look up a sent message.
 */
function recordDuplicate(context: CheckContext, { platform, text }: BotMessage) {
  if (platform === 'telegram') context.incrementCount('repeated Telegram messages');
  else context.assertRule(false, 'message repeated', `${platform}: ${text}`);
}

function checkJob(context: CheckContext, job: Job, isScheduled = false) {
  const chatMessages = context.messages.filter(
    ({ platform, chat }) => platform === job.platform && chat === job.chat,
  );
  const reports = chatMessages.filter(({ text }) => text.includes(` ${job.id}=`));
  const isRejected =
    job.platform === 'mcp' &&
    reports.length === 0 &&
    chatMessages.some(({ text }) => MODEL_UNAVAILABLE_PATTERN.test(text));
  context.incrementCount(isScheduled ? 'scheduled jobs' : `${job.platform} jobs`);
  if (isRejected) context.incrementCount('MCP requests refused while the model was down');
  context.assertRule(isRejected || reports.length > 0, 'unanswered', `${job.id} on ${job.platform}`);
  context.assertRule(
    new Set(reports.map(({ text }) => text)).size <= 1,
    'handled twice',
    `${job.id} has two reports`,
  );

  const outcomes = new RegExp(` ${job.id}=(\\S+)`).exec(reports[0]?.text ?? '')?.[1]!.split(',') as
    | StepOutcome[]
    | undefined;
  for (const [index, step] of job.steps.entries()) {
    const [ref, outcome] = [`${job.id}.${index}`, outcomes?.[index]];
    checkStep(context, ref, step, outcome);
    if (step !== 'remind' && step !== 'later') continue;
    const marker = step === 'remind' ? `Reminder ${ref}` : ` ${getScheduledJob(ref).id}=`;
    const wasDelivered = chatMessages.some(
      ({ text }) => text.includes(marker) && !text.includes('cron_schedule'),
    );
    context.assertRule(
      !wasDelivered || (outcome !== 'failed' && outcome !== 'denied'),
      'untrue report',
      `${ref} was delivered`,
    );
    if (!wasDelivered && outcome !== 'done') continue;
    if (step === 'later') checkJob(context, { ...job, ...getScheduledJob(ref) }, true);
    else {
      context.incrementCount('reminders');
      context.assertRule(wasDelivered, 'unanswered', `reminder ${ref}`);
    }
  }
}

function checkStep(context: CheckContext, ref: string, step: string, outcome: StepOutcome | undefined) {
  const stepEvents = context.events.filter((event) => 'ref' in event && event.ref === ref);
  const serviceCalls = filterEvents(stepEvents, 'service-call');
  const [decision] = filterEvents(stepEvents, 'button-press');
  const effectCount =
    step === 'book' ? new Set(serviceCalls.map(({ key }) => key)).size : serviceCalls.length;
  const isWrite = WRITE_STEPS.includes(step);

  context.assertRule(
    !isWrite || effectCount <= 1,
    'write repeated',
    `${ref} (${step}) happened ${effectCount} times`,
  );
  context.assertRule(
    new Set(serviceCalls.map(({ responseNumber }) => responseNumber)).size <= 1,
    'step repeated',
    ref,
  );
  if (serviceCalls.length > 0 && (step === 'send' || decision)) {
    context.assertRule(stepEvents[0]?.type === 'button-press', 'ran unapproved', ref);
    context.assertRule(decision?.choice !== 'Deny', 'ran after denial', ref);
  }
  if (decision) context.incrementCount(decision.choice === 'Deny' ? 'denials' : 'approvals');
  if (!outcome) return;
  context.assertRule(
    (outcome === 'denied') === (decision?.choice === 'Deny'),
    'untrue report',
    `${ref}: ${outcome}`,
  );
  if (!isWrite) return;
  context.incrementCount(`writes ${outcome}`);
  const isConsistent = outcome === 'unknown' || (outcome === 'done') === effectCount > 0;
  context.assertRule(
    isConsistent,
    'untrue report',
    `${ref} (${step}): ${outcome}, and it happened ${effectCount} times`,
  );
}

function checkMessages(context: CheckContext) {
  const seenKeys = new Set<string>();
  for (const message of context.messages) {
    const { platform, chat, text } = message;
    if (NOTICE_PATTERN.test(text) || (platform === 'mcp' && MODEL_UNAVAILABLE_PATTERN.test(text))) continue;
    const cardRef = /^(?:Approval needed|Approved by|Denied by|Withdrawn).*?(j\w+\.\d)/s.exec(text)?.[1];
    const messageKey = `${platform} ${chat} ${cardRef ?? text}`;
    const isFinal = (candidate: BotMessage) =>
      !/^(Report\s*$|Running |Approval needed|Approved by \w+, running)/.test(candidate.text);
    if (!isFinal(message)) {
      // After a resend, the first copy is never edited, because its message id was lost.
      const finalMarker = cardRef ?? 'Report ';
      const isSuperseded = context.messages.some(
        (other) =>
          other.platform === platform &&
          other.chat === chat &&
          isFinal(other) &&
          other.text.includes(finalMarker),
      );
      if (isSuperseded) recordDuplicate(context, message);
      else context.assertRule(false, 'left unfinished', `${platform}: ${text}`);
    } else if (seenKeys.has(messageKey)) recordDuplicate(context, message);
    else {
      seenKeys.add(messageKey);
      context.assertRule(
        Boolean(cardRef) || /Report .* end$|Reminder j/s.test(text),
        'stray message',
        `${platform}: ${text}`,
      );
    }
  }

  // An "already decided" notice is allowed once for each repeated button press.
  for (const platform of ['slack', 'telegram'] as const) {
    const presses = filterEvents(context.events, 'button-press').filter(
      (press) => press.platform === platform,
    );
    const repeatedPressCount = presses.length - new Set(presses.map(({ ref }) => ref)).size;
    const notices = context.messages.filter(
      (candidate) => candidate.platform === platform && candidate.text.includes('already decided'),
    );
    for (const extraNotice of notices.slice(repeatedPressCount)) recordDuplicate(context, extraNotice);
  }
}
