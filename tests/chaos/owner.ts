import type { FakeServices } from './fake-services.ts';
import { type BotMessage, formatJobRequest, type Job, type Platform, STEP_REF_PATTERN } from './journal.ts';
import type { SeededRandom } from './seeded-random.ts';

type Choice = 'Approve' | 'Deny';

/** A second press simulates a double click, or an approval after a denial. */
const PRESS_SEQUENCES: Choice[][] = [
  ['Approve'],
  ['Approve'],
  ['Approve', 'Approve'],
  ['Deny'],
  ['Deny', 'Approve'],
];
const MAX_DECISION_DELAY_MS = 2000;

/** Simulates the owner in Telegram topics and Slack threads: submits jobs and decides every card. */
export function createSimulatedOwner({ events, telegram, slack }: FakeServices, random: SeededRandom) {
  const decisionTimes = new Map<string, number>();

  function listMessages() {
    return [
      ...telegram.getMessages(telegram.owner).map((message) => ({
        ...message,
        platform: 'telegram' as Platform,
        chat: String(message.topic ?? ''),
        press: (choice: Choice) => void telegram.pressButton(telegram.owner, message, choice),
      })),
      ...slack.getMessages(slack.owner).map((message) => ({
        ...message,
        platform: 'slack' as Platform,
        chat: message.thread ?? '',
        press: (choice: Choice) => slack.pressButton(slack.owner, message, choice),
      })),
    ];
  }

  return {
    /** Returns the id of a new topic or thread. */
    createChatId: (platform: Platform, jobNumber: number) =>
      platform === 'slack' ? `1700000000.${100_000 + jobNumber}` : `${jobNumber}`,
    submitJob(job: Job) {
      if (job.platform === 'telegram')
        return void telegram.sendMessage(telegram.owner, formatJobRequest(job), { topic: Number(job.chat) });
      const message = slack.sendMessage(slack.owner, formatJobRequest(job), { thread: job.chat });
      // Slack redelivers an event whose acknowledgement it missed, and occasionally drops the socket.
      if (random.nextBoolean(0.25)) slack.sendEvent(message);
      if (random.nextBoolean(0.05)) slack.terminateSocket();
    },
    /** Presses the buttons of cards whose decision delay has elapsed, and returns the bot's messages. */
    pollChats(): BotMessage[] {
      const messages = listMessages();
      for (const { data, text, platform, press } of messages.filter((message) => message.data.Approve)) {
        const cardId = data.Approve!;
        if (!decisionTimes.has(cardId))
          decisionTimes.set(cardId, Date.now() + random.nextInt(MAX_DECISION_DELAY_MS));
        if (decisionTimes.get(cardId)! > Date.now()) continue;
        decisionTimes.set(cardId, Number.POSITIVE_INFINITY);
        for (const choice of random.pickItem(PRESS_SEQUENCES)) {
          events.push({ type: 'button-press', ref: STEP_REF_PATTERN.exec(text)![0], platform, choice });
          press(choice);
        }
      }
      return messages.map(({ platform, chat, text }) => ({ platform, chat, text }));
    },
  };
}
