import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listCatalogEntries } from '../../../../domain/tools/catalog.ts';
import { createTurn } from '../../../../store/turns.ts';
import type { RecordedRequest } from '../../../fakes/model.ts';
import { type ChatHarnessOptions, createChatHarness, getRequestText } from '../../../support/chat-harness.ts';
import { followCommands } from '../../../support/model-scripts.ts';

/** A chat harness with every built-in plugin enabled. */
async function createChatWithAllPlugins(options: ChatHarnessOptions = {}) {
  const chat = await createChatHarness(options);
  chat.config.set(
    'plugins.enabled',
    (await chat.activityContext.getCatalog()).all.map(({ name }) => name),
  );
  chat.config.set('security.system_commands', true);
  chat.config.set('security.filesystem_access.enabled', true);
  return chat;
}

const sharesPrefix = (before: RecordedRequest, after: RecordedRequest) =>
  JSON.stringify([after.body.tools, after.body.messages.slice(0, before.body.messages.length)]) ===
  JSON.stringify([before.body.tools, before.body.messages]);

test('with every plugin enabled, the first request is small and includes the required tool', async () => {
  const chat = await createChatWithAllPlugins();
  expect(listCatalogEntries((await chat.activityContext.getCatalog()).enabled).length).toBeGreaterThanOrEqual(
    180,
  );
  const expectedToolByMessage = {
    'will I need an umbrella tomorrow?': 'weather_forecast',
    'merge PR 12 in acme/site': 'gh_merge_pr',
    'is anything on my calnedar on Friday': 'gcal_list_events',
    'recuérdame llamar a mamá a las seis': 'cron_schedule',
    'Schalte das Licht in der Küche aus': 'homekit_toggle',
    明日の天気は: 'weather_forecast',
    'tell #design the mockups are ready': 'slack_send_message',
  };
  for (const [text, tool] of Object.entries(expectedToolByMessage)) {
    await (await chat.startConversation(text, 'owner')).sendAndWait(text);
    expect(chat.getLastRequest().tools, text).toContain(tool);
    expect(chat.getLastRequest().tools.length).toBeLessThanOrEqual(24);
    expect(chat.getLastRequest().bytes, text).toBeLessThanOrEqual(10_000);
  }
  expect(new Set(chat.model.requests.map(({ system }) => system)).size).toBe(1);
  expect(chat.model.requests).toHaveLength(7);
});

test('requests share their whole prefix until a turn needs a tool that is not active', async () => {
  const chat = await createChatWithAllPlugins();
  const followUps = [
    'no, the other one',
    'once more',
    'ok go ahead',
    'never mind',
    'tell me more',
    'thanks!',
  ];
  for (const text of ['do hash_text {"text":"a"}', ...followUps, 'and its md5 checksum?'])
    await chat.sendAndWait(text);
  const { requests } = chat.model;
  for (const [index, request] of requests.slice(1).entries())
    expect(sharesPrefix(requests[index]!, request)).toBe(true);
  expect(getRequestText(chat.getLastRequest()).match(/⟦Work as \w+/g)).toEqual(['⟦Work as Coder']);

  expect(chat.getLastRequest().tools).not.toContain('weather_forecast');
  await chat.sendAndWait('will it rain in Oslo');
  expect(chat.getLastRequest().tools).toEqual(expect.arrayContaining(['weather_forecast', 'hash_text']));
  expect(chat.getLastRequest().messages.at(-1)!.text).toContain('⟦Work as Researcher');
});

test('"yes" is routed by the question that it answers', async () => {
  const chat = await createChatWithAllPlugins({
    respond: () => ({ text: 'Hello. Shall I redeploy the site?' }),
  });
  await chat.sendAndWait('hi');
  expect(chat.getLastRequest().tools).not.toContain('vercel_redeploy');
  await chat.sendAndWait('yes');
  expect(chat.getLastRequest().tools).toContain('vercel_redeploy');
});

test('find_tools activates the tools that it finds, and an inactive tool can be called by name', async () => {
  const calls = [
    { name: 'find_tools', input: { query: 'n8n executions' } },
    { name: 'base64_encode', input: { text: 'hi' } },
  ];
  const chat = await createChatWithAllPlugins({
    respond: ({ messages }) => (messages.length === 1 ? { calls } : { text: 'Ok.' }),
  });
  await chat.sendAndWait('hello');
  for (const tool of ['n8n_executions', 'base64_encode'])
    expect(chat.model.requests.map(({ tools }) => tools.includes(tool))).toEqual([false, true]);
  expect(chat.getLastRequest().messages.at(-1)!.text).toBe('aGk=');
});

test('a tool denied by role, allowedTools or an approval rule is neither active nor found', async () => {
  const chat = await createChatWithAllPlugins({
    config: { security: { approvals: { generate_uuid: 'refuse' } } },
  });
  const findCommand = 'do find_tools {"query":"gmail shell uuid hash"}';
  const getVisibleText = () =>
    `${chat.getLastRequest().system} ${chat.getLastRequest().tools.join()} ${chat.getLastRequest().messages.at(-1)!.text}`;
  await chat.addMember('bob');
  await (await chat.startConversation('bob', 'bob')).sendAndWait(findCommand);
  expect(getVisibleText()).toContain('hash_text: ');
  expect(getVisibleText()).not.toMatch(/gmail|shell|generate_uuid/);

  const origin = { channel: 'test', audience: 'private', conversationId: chat.id, replyTo: chat.id } as const;
  await createTurn(chat.db, {
    ...origin,
    id: 't',
    kind: 'mission',
    personId: 'owner',
    allowedTools: ['hash_text'],
  });
  expect(await chat.sendAndWait(findCommand)).toMatch(/^Result: hash_text: [^\n]*$/);
  expect(chat.getLastRequest().tools).toEqual(['find_tools', 'read_result', 'hash_text']);
});

test('a persona in the home directory handles matching messages, unless a message names another', async () => {
  const chat = await createChatWithAllPlugins();
  mkdirSync(join(chat.config.homeDirectory, 'personas'));
  const personaSource =
    '---\nname: Chef\ncapabilities: risotto, cooking\nfocus: [notion, calc_convert]\n---\nUse grams.\n';
  writeFileSync(join(chat.config.homeDirectory, 'personas', 'chef.md'), personaSource);
  await chat.sendAndWait('how long does risotto take');
  expect(getRequestText(chat.getLastRequest())).toContain('⟦Work as Chef. Use grams.⟧');
  expect(chat.getLastRequest().tools).toContain('calc_convert');
  await chat.sendAndWait('more risotto', { metadata: { persona: 'coder' } });
  expect(chat.getLastRequest().messages.at(-1)!.text).toContain('⟦Work as Coder');
});

test('with ai.routing "model" the fast model chooses, and an unparsable response falls back to local routing', async () => {
  let routingResponse = '```json\n{"persona": "coder", "plugins": ["n8n", "nonsense"]}\n```';
  const chat = await createChatWithAllPlugins({
    config: { ai: { routing: 'model' } },
    respond: (request) => (request.tools.length === 0 ? { text: routingResponse } : followCommands(request)),
  });
  await chat.sendAndWait('the usual');
  expect(chat.getLastRequest().tools).toContain('n8n_workflows');
  expect(getRequestText(chat.getLastRequest())).toContain('⟦Work as Coder');
  routingResponse = 'No idea.';
  expect(await chat.sendAndWait('will it rain')).toBe('Heard: will it rain');
  expect(chat.getLastRequest().tools).toContain('weather_forecast');
  const calls = await chat.db.selectFrom('modelCalls').select('purpose').orderBy('id').execute();
  expect(calls.map(({ purpose }) => purpose)).toEqual(['routing', 'step', 'routing', 'step']);
});
