import { z } from 'zod';
import { MAX_OBJECTIVE_LENGTH, type MissionStarter } from '../domain/missions/mission.ts';
import type { Plugin } from '../domain/tools/plugin.ts';
import { defineTool } from '../domain/tools/tool.ts';

export function createMissionsPlugin(startMission: MissionStarter): Plugin {
  return {
    name: 'missions',
    description: 'Long work in the background',
    hints: [
      'mission',
      'in the background',
      'deep dive',
      'investigate',
      'thorough',
      'take your time',
      'report back',
      'incident',
      'triage',
    ],
    access: 'personal',
    enabledByDefault: true,
    tools: [
      defineTool({
        name: 'mission_start',
        description:
          'Hand work that needs more than 15 rounds to a background mission, which reports here. It sees only the objective.',
        input: z.object({ objective: z.string().trim().min(1).max(MAX_OBJECTIVE_LENGTH) }),
        effect: 'instruct',
        repeatable: true,
        private: false,
        allowedRunKinds: ['chat', 'call', 'mcp'],
        describe: () => 'Start a mission',
        async run({ objective }, { idempotencyKey, caller, origin, hasUntrustedInput }) {
          const id = `m${idempotencyKey}`;
          await startMission({ id, personId: caller.id, objective, origin, hasUntrustedInput });
          return `Mission ${id} has started.`;
        },
      }),
    ],
  };
}
