import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findFreePort } from '../../../infrastructure/processes/free-port.ts';
import { startLoopbackServer } from '../../fakes/loopback.ts';
import { closeAfterTest } from '../../support/test-server.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

async function createPluginHarness() {
  const harness = await createToolHarness();
  const file = join(harness.config.homeDirectory, 'plugins', 'mine.mjs');
  mkdirSync(join(file, '..'));
  return { ...harness, file, writePlugin: (source: string) => writeFileSync(file, source) };
}

const formatShortFormPlugin = (execute: string, inputSchema: object = { type: 'object' }) =>
  `export const mine = { name: 'mine', description: '', tools: [
    { name: 'mine_run', description: '', inputSchema: ${JSON.stringify(inputSchema)}, execute: ${execute} }] };`;

test('a class is initialized with its settings and secrets, again only when one that it read changes', async () => {
  const harness = await createPluginHarness();
  harness.writePlugin(`export default class {
    name = 'weather'; description = 'Mine'; version = '1'; starts = 0;
    configSchema = { fields: [
      { name: 'apiKey', label: 'Key', type: 'string', secret: true, required: true },
      { name: 'days', label: 'Days', type: 'number', default: 3 }] };
    async initialize(config) {
      Object.assign(this, { config, key: config.get('weather.apiKey'), days: config.get('weather.days') });
      await config.set('weather.starts', ++this.starts);
    }
    isConfigured() { return Boolean(this.key); }
    async getContext() { return 'Rain at noon'; }
    getTools() { return [{ name: 'my_forecast', description: '', inputSchema: { type: 'object' },
      handler: async (_, { userId }) => {
        await this.config.set('weather.apiKey', this.key);
        return JSON.stringify([this.key.length, this.key, this.days, this.starts, userId]);
      } }]; }
  }`);
  expect((await harness.getCatalog()).errors).toEqual([
    { plugin: 'weather', reason: expect.stringContaining('conductor plugins enable weather') },
  ]);

  await harness.secrets.set('weather.apiKey', 'canary-key');
  harness.config.set('user.name', 'Ada');
  expect(await harness.callForJson('my_forecast')).toEqual([10, '[secret]', 3, 2, 'owner']);
  harness.config.set('user.name', 'Grace');
  expect((await harness.callForJson('my_forecast'))[3]).toBe(2);
  harness.config.set('plugins.weather.days', '5');
  expect((await harness.callForJson('my_forecast')).slice(2, 4)).toEqual([5, 3]);
  expect(readFileSync(join(harness.config.homeDirectory, 'config.json'), 'utf8')).not.toContain('canary');

  const catalog = await harness.getCatalog();
  expect(catalog.find('weather_current')).toBeDefined();
  expect(await catalog.find('my_forecast')!.plugin.observe!(undefined as never)).toMatchObject([
    { text: 'Rain at noon', untrusted: true },
  ]);
});

test('a file that is added, edited or removed takes effect at the next call', async () => {
  const harness = await createPluginHarness();
  expect((await harness.callTool('mine_run')).status).toBe('failed');
  harness.writePlugin(formatShortFormPlugin('() => ({ success: true, data: { n: 1 } })'));
  expect(await harness.callTool('mine_run')).toMatchObject({ result: '{"n":1}', untrusted: true });
  harness.writePlugin(formatShortFormPlugin('() => ({ success: false, error: "No luck" })'));
  expect(await harness.callTool('mine_run')).toMatchObject({ status: 'failed', result: 'No luck' });
  rmSync(harness.file);
  expect((await harness.callTool('mine_run')).result).toContain('no tool named');
});

test('arguments are validated against the full schema, with defaults, and never retried', async () => {
  const harness = await createPluginHarness();
  const properties = {
    unit: { enum: ['c', 'f'], default: 'c' },
    code: { type: 'string', pattern: '^[\\w-.]+$' },
  };
  harness.writePlugin(
    formatShortFormPlugin('(data) => ({ success: true, data })', {
      type: 'object',
      properties,
      not: { required: ['old'] },
    }),
  );
  expect(await harness.callForJson('mine_run', { code: 'a-1', extra: 1 })).toEqual({
    unit: 'c',
    code: 'a-1',
    extra: 1,
  });
  expect((await harness.callTool('mine_run', { unit: 'k' })).result).toMatch(/\["c","f"\]\s+→ at unit/);
  expect((await harness.callTool('mine_run', { old: 1 })).status).toBe('failed');
  expect(harness.retriedErrors).toEqual([]);
});

test('a handler whose second request is refused is not run again', async () => {
  const service = await closeAfterTest(startLoopbackServer(() => ({ body: 'ok' })));
  const harness = await createPluginHarness();
  const closedPortUrl = `http://127.0.0.1:${await findFreePort()}`;
  harness.writePlugin(
    formatShortFormPlugin(
      `async () => { await fetch('${service.url}', { method: 'POST' }); await fetch('${closedPortUrl}'); }`,
    ),
  );
  expect((await harness.callTool('mine_run')).status).toBe('unknown');
  expect(service.requests).toHaveLength(1);
});
