import { z } from 'zod';
import { NOTIFY_OWNER_TOOL } from '../domain/proactive.ts';
import type { Plugin } from '../domain/tools/plugin.ts';
import { defineTool, type ToolContext } from '../domain/tools/tool.ts';

/** Sends `text` to the run's conversation. Resolves to `false` if it is a duplicate and was not sent. */
export type Notify = (text: string, context: ToolContext) => Promise<boolean>;

/** The only output path of a proactive cycle, so that no other model output reaches a conversation. */
export function createNotifyPlugin(sendNotification: Notify): Plugin {
  return {
    name: 'notify',
    description: 'Tell the owner something from a background check',
    hints: [],
    access: 'owner',
    enabledByDefault: true,
    internal: true,
    tools: [
      defineTool({
        name: NOTIFY_OWNER_TOOL,
        description:
          'Send the owner a short message. Use it only for what they would want to be interrupted by.',
        input: z.object({ text: z.string().trim().min(1).max(4000) }),
        effect: 'add',
        repeatable: true,
        allowedRunKinds: ['cycle'],
        run: async ({ text }, context) =>
          (await sendNotification(text, context)) ? 'Sent.' : 'The owner has already been told that.',
      }),
    ],
  };
}
