import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { BUILT_IN_PERSONAS } from '../../../domain/routing/personas.ts';
import { getRouter } from '../../../domain/routing/router.ts';
import { listCatalogEntries } from '../../../domain/tools/catalog.ts';
import { loadPersonas } from '../../../services/catalog/personas.ts';
import { createTestPlugin } from '../../support/chat-harness.ts';
import { runCommand } from '../../support/processes.ts';
import { createTempDirectory, createTempEnv } from '../../support/temp-context.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

async function createRoutingHarness() {
  const plugins = [
    ...(await (await createToolHarness()).getCatalog()).all,
    createTestPlugin('acme', { listShipments: { description: 'Parcels in transit.' } }),
    createTestPlugin('fastbox', { fastbox_fetch: {} }, { description: 'Reads your email' }),
  ];
  const router = getRouter(plugins, BUILT_IN_PERSONAS);
  const catalogEntries = listCatalogEntries(plugins);
  return {
    catalogEntries,
    routeText: (text: string, permitted = catalogEntries) =>
      router.route({ text, permittedTools: permitted }),
  };
}

test('a message gets its persona, and the tools of every plugin that it spans', async () => {
  const { routeText } = await createRoutingHarness();
  const personas = {
    'why did CI fail on acme/site': 'coder',
    'tweet that we have launched': 'social',
    'reply to the email from Sam': 'social',
    'look up the news about fusion': 'researcher',
    'any unread email?': 'general',
    'good morning': 'general',
  };
  for (const [text, persona] of Object.entries(personas))
    expect(routeText(text).persona.id, text).toBe(persona);
  const { selectedTools } = routeText(
    'check my unread mail, put anything urgent in my calendar, and tell me on Slack',
  );
  expect(selectedTools.map(({ tool }) => tool.name)).toEqual(
    expect.arrayContaining(['gmail_list', 'gcal_create_event', 'slack_send_message']),
  );
});

test('a follow-up requires no tool, so the active tools do not change', async () => {
  const { routeText } = await createRoutingHarness();
  for (const text of [
    'do that again',
    'thanks!',
    'ok',
    'yes please',
    'go on',
    'try once more',
    'merci',
    'hello',
  ])
    expect(routeText(text).requiredTools.length, text).toBe(0);
});

test('a plugin with no hints is found by its names and descriptions, also mistyped or in French', async () => {
  const { routeText } = await createRoutingHarness();
  const listRequiredToolNames = (text: string) => routeText(text).requiredTools.map(({ tool }) => tool.name);
  expect(listRequiredToolNames('where are my shipments')).toContain('listShipments');
  expect(listRequiredToolNames('is the parcel on its way')).toContain('listShipments');
  expect(listRequiredToolNames('show the shipmnets')).toContain('listShipments');
  expect(routeText('lis mon courriel').selectedTools.map(({ tool }) => tool.name)).toContain('fastbox_fetch');
});

test('any text gets a bounded selection of permitted tools, without duplicates', async () => {
  const { routeText, catalogEntries } = await createRoutingHarness();
  const word = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom(...catalogEntries.map(({ tool }) => tool.name)),
  );
  const property = fc.property(
    fc.array(word, { maxLength: 60, size: 'max' }),
    fc.subarray(catalogEntries),
    (words, permitted) => {
      const selectedTools = routeText(words.join(' '), permitted).selectedTools.map(({ tool }) => tool);
      expect(selectedTools.length).toBeLessThanOrEqual(22);
      expect(selectedTools.length).toBeGreaterThanOrEqual(Math.min(10, permitted.length));
      expect(new Set(selectedTools).size).toBe(selectedTools.length);
      expect(selectedTools.every((tool) => permitted.some((entry) => entry.tool === tool))).toBe(true);
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 60 });
});

test('persona files load with a BOM or CRLF, and an invalid one is skipped with an error', async () => {
  const homeDirectory = createTempDirectory();
  mkdirSync(join(homeDirectory, 'personas'));
  const files = {
    'Chef.MD': '\ufeff---\r\nname: Chéf\r\nfocus: notes, web\r\n---\r\n\r\nUse grams.\r\n',
    'coder.md': 'Write Rust.',
    'social.md': '---\nfocus: [x]\n---',
    'typo.md': '---\ncapabilites: [a]\n---\nHi',
    'open.md': '---\nname: Open\nHi',
    'empty.md': '',
    'wide.md': Buffer.from('\ufeffHi', 'utf16le'),
  };
  for (const [name, text] of Object.entries(files))
    writeFileSync(join(homeDirectory, 'personas', name), text);
  const { all, errors } = await loadPersonas(homeDirectory);
  expect(all).toMatchObject([
    { id: 'general' },
    { id: 'coder', instructions: 'Write Rust.', focus: expect.arrayContaining(['shell']) },
    { id: 'social', instructions: expect.stringContaining('voice'), focus: ['x'] },
    { id: 'researcher' },
    { id: 'chef', name: 'Chéf', instructions: 'Use grams.', focus: ['notes', 'web'] },
  ]);
  expect(errors.join()).toMatch(/no instructions.*no closing.*capabilites.*UTF-8/s);
});

test('`route` explains a choice, and prints a line of JSON for scripts', async () => {
  const env = await createTempEnv();
  expect((await runCommand(env, ['route', 'umbrella today?'])).stdout).toMatch(
    /researcher.*weather +[\d.]+ +umbrella/s,
  );
  const { stdout } = await runCommand(env, ['route', '--all-plugins', '--json', 'redeploy the site']);
  expect(JSON.parse(stdout)).toEqual({
    persona: 'coder',
    plugins: expect.arrayContaining(['vercel']),
    tools: expect.arrayContaining(['vercel_redeploy']),
  });
});
