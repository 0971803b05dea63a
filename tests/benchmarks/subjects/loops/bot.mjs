// A minimal Telegram bot with a model and one tool. Each loop adds its own durability layer.
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import OpenAI from 'openai';

const { MODEL_URL, BOT_URL, PEERS } = process.env;
const openai = new OpenAI({ baseURL: MODEL_URL, apiKey: 'none' });
const parameters = { type: 'object', properties: { path: { type: 'string' } } };
const tools = [{ type: 'function', function: { name: 'read', description: 'Read a file.', parameters } }];

export const requirePeer = createRequire(join(PEERS, 'package.json'));

export async function callModel(messages) {
  const stream = openai.chat.completions.stream({ model: 'test-model', messages, tools });
  const { role, content, tool_calls } = await stream.finalMessage();
  return { role, content, tool_calls };
}

export async function runTool(call) {
  const content = await readFile(JSON.parse(call.function.arguments).path, 'utf8');
  return { role: 'tool', tool_call_id: call.id, content };
}

async function callTelegram(method, body) {
  const init = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  };
  return (await (await fetch(`${BOT_URL}/${method}`, init)).json()).result;
}

/** Replies to each message with the result of `runTurn`, until the process is killed. */
export async function runBot(runTurn) {
  for (let offset = 0; ;) {
    for (const { update_id: id, message } of await callTelegram('getUpdates', { offset, timeout: 25 })) {
      offset = id + 1;
      void runTurn({
        id: String(id),
        chat: String(message.chat.id),
        userMessage: { role: 'user', content: message.text },
      }).then((text) => callTelegram('sendMessage', { chat_id: message.chat.id, text }));
    }
  }
}
