// The fake Telegram and fake model that every benchmark uses. The model executes numbered tasks.

import { EventEmitter, on, once } from 'node:events';
import { type FakeResponse, type ReceivedRequest, startLoopbackServer } from '../../fakes/loopback.ts';
import { chatCompletions, formatChatChunk } from '../../fakes/model/chat-completions.ts';
import type { ModelToolCall, ResponseStep } from '../../fakes/model/protocol.ts';
import { type Chat, startBotApi } from './bot-api.ts';

const REPLY_TIMEOUT_MS = 180_000;

export interface Task {
  text?: string;
  /** The model makes these calls, one per round, and then replies. */
  calls?: ModelToolCall[];
  /** Every tool result must match, so that a fast failure is not timed as a success. */
  resultPattern?: RegExp;
  /** Awaited in each model call, before the response is sent. */
  onModelCall?: (round: number) => unknown;
}

export type BenchmarkFixture = Awaited<ReturnType<typeof startFixture>>;

export async function startFixture() {
  const tasks = new Map<string, Task & { bytes: number; modelCalls: number }>();
  const replyEmitter = new EventEmitter().setMaxListeners(0);
  let taskCount = 0;
  let lastText = '';

  async function getNextStep({
    body,
    raw,
  }: ReceivedRequest): Promise<{ text?: string; call?: ModelToolCall }> {
    const userTexts: string[] = body.messages.map(({ role, content }: any) =>
      role === 'user' ? JSON.stringify(content) : '',
    );
    // Uses the highest task id, not the last one, because a bot may quote earlier messages after the newest.
    const id = String(Math.max(...(userTexts.join().match(/(?<=task-)\d+/g) ?? []).map(Number)));
    const taskIndex = userTexts.findIndex((text) => text.includes(`task-${id})`));
    const task = tasks.get(id);
    if (!task || !body.tools) return { text: 'Earlier, they asked for some files to be read.' };
    const results = body.messages.slice(taskIndex).filter(({ role }: any) => role === 'tool');
    const lastResult = JSON.stringify(results.at(-1)?.content);
    if (lastResult && task.resultPattern?.test(lastResult) === false)
      replyEmitter.emit(id, `Unexpected tool result: ${lastResult.slice(0, 300)}`);
    task.bytes += raw.length;
    task.modelCalls++;
    await task.onModelCall?.(results.length);
    const call = task.calls?.[results.length];
    return call ? { call } : { text: `That is done-${id}.` };
  }

  const model = await startLoopbackServer(async (request): Promise<FakeResponse> => {
    model.requests.length = 0;
    if (!chatCompletions.chatPathPattern.test(request.path)) return { status: 404 };
    const { text, call } = await getNextStep(request);
    const usage = { prompt: Math.ceil(request.raw.length / 4), cached: 0, output: 10 };
    const step: ResponseStep = {
      textChunks: text ? [text] : [],
      calls: call ? [call] : [],
      stop: 'done',
      usage,
    };
    // Omits the fake's reasoning, which only some clients would send back.
    const frames = chatCompletions
      .createFrames(step, request)
      .with(0, formatChatChunk({ role: 'assistant' }));
    return { headers: { 'content-type': chatCompletions.contentType }, body: frames.join('') };
  });
  const telegram = await startBotApi((text) => {
    lastText = text;
    replyEmitter.emit('text', text);
    const id = /done-(\d+)\./.exec(text)?.[1];
    if (id) replyEmitter.emit(id);
  });

  /** Registers `task` and returns the message text that triggers it. */
  function registerTask(task: Task) {
    const id = String(++taskCount);
    const record = { ...task, bytes: 0, modelCalls: 0 };
    tasks.set(id, record);
    return { id, record, text: `${task.text ?? 'Good morning!'} (task-${id})` };
  }

  /** Sends the message for `task` to `chat` and waits until Telegram receives the reply. */
  async function runTask(chat: Chat, task: Task = {}) {
    const { id, record, text } = registerTask(task);
    const startedAt = performance.now();
    telegram.sendMessage(chat, text);
    const [errorMessage] = await once(replyEmitter, id, {
      signal: AbortSignal.timeout(REPLY_TIMEOUT_MS),
    }).catch(() => [
      `No reply within ${REPLY_TIMEOUT_MS / 1000} s, after ${record.modelCalls} model calls. Last bot message: ${lastText}`,
    ]);
    tasks.delete(id);
    if (errorMessage) throw new Error(errorMessage);
    return { ms: performance.now() - startedAt, bytes: record.bytes, modelCalls: record.modelCalls };
  }

  /** Sends `text` to `chat` and returns the first bot message, in any chat, that matches `expected`. */
  async function sendAndWaitForText(chat: Chat, text: string, expected: RegExp) {
    const texts = on(replyEmitter, 'text', { signal: AbortSignal.timeout(REPLY_TIMEOUT_MS) });
    telegram.sendMessage(chat, text);
    for await (const [sentText] of texts) if (expected.test(sentText)) return sentText as string;
    throw new Error(`No bot message matched ${expected}.`);
  }

  return {
    modelUrl: `${model.url}/v1`,
    telegramUrl: telegram.url,
    runTask,
    registerTask,
    sendAndWaitForText,
    sendMessage: telegram.sendMessage,
    close() {
      model.close();
      telegram.close();
    },
  };
}
