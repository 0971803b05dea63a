import { expect, test } from 'vitest';
import {
  BACKGROUND_CHANNEL,
  isPlatformName,
  isPullChannel,
  PLATFORM_NAMES,
  PULL_CHANNEL_NAMES,
} from '../../../domain/channels/registry.ts';
import { settingsSchema } from '../../../domain/settings/settings.ts';

test.each(PLATFORM_NAMES)('the registry entry %s has an adapter directory and settings', async (name) => {
  const adapter = await import(`../../../interfaces/${name}/index.ts`);
  expect(adapter.createChatPlatform).toBeTypeOf('function');
  expect(settingsSchema.parse({ [name]: { owner_id: 7 } })[name]).toEqual({ enabled: true, owner_id: '7' });
});

test('each channel is either pushed to or pulled from, and other names are neither', () => {
  expect([PLATFORM_NAMES, PULL_CHANNEL_NAMES]).toEqual([
    ['telegram', 'slack'],
    ['terminal', 'mcp'],
  ]);
  for (const name of [BACKGROUND_CHANNEL, 'constructor', ''])
    expect([isPlatformName(name), isPullChannel(name)]).toEqual([false, false]);
});
