import { expect, test } from 'vitest';
import type { ModelEndpoint } from '../../services/models/providers/adapter.ts';
import { selectReplays } from '../../services/models/providers/replay.ts';

/** What version 1 computed for the three steps below. */
const VERSION_1_SOURCES = [
  'claude:aecbf65e93a26257:1',
  'claude:5fa00f0d4df30429:1',
  'claude:ee178437aa00ee0b:1',
];

test("Claude's reasoning from version 1 is still sent back to the model", () => {
  const messages = VERSION_1_SOURCES.flatMap((source, index) => [
    {
      role: 'user' as const,
      text: `Question ${index}`,
      attachments: [{ name: 'a.png', mediaType: 'image/png', base64: 'AA==' }],
    },
    {
      role: 'assistant' as const,
      text: `Answer ${index}`,
      calls: [{ id: `c${index}`, name: 'notes_read', input: {}, result: 'Empty', failed: false }],
      providerData: { source, data: [index] },
    },
  ]);

  const { request } = selectReplays(
    { provider: 'claude', model: 'claude-x', apiKey: 'test-key' } as ModelEndpoint,
    {
      system: 'Be brief.',
      tools: [{ name: 'notes_read', description: 'Read a note', schema: { type: 'object' } }],
      messages,
      cacheKey: 'c',
    },
  );

  expect(request.messages).toEqual(messages);
});
