import { z } from 'zod';
import { ConductorError } from '../domain/errors.ts';
import {
  FIND_TOOLS_TOOL,
  formatToolSearchResult,
  MAX_TOOL_RESULT_LENGTH,
  type MetaToolService,
  READ_RESULT_TOOL,
} from '../domain/tools/meta-tools.ts';
import type { Plugin } from '../domain/tools/plugin.ts';
import { defineTool } from '../domain/tools/tool.ts';

const MAX_SEARCH_RESULTS = 8;

export function createToolboxPlugin(port: MetaToolService): Plugin {
  return {
    name: 'toolbox',
    description: 'Loads more tools, and pages through long results',
    hints: [],
    access: 'public',
    enabledByDefault: true,
    internal: true,
    tools: [
      defineTool({
        name: FIND_TOOLS_TOOL,
        description: 'Load more tools, by a plugin name and English key words.',
        input: z.object({ query: z.string() }),
        effect: 'read',
        runsAsLocalActivity: true,
        async run({ query }, context) {
          const matches = (await port.findTools(context, query)).slice(0, MAX_SEARCH_RESULTS);
          return (
            formatToolSearchResult(matches) ||
            'No tool that you may use matches. Try other words, or the name of a plugin.'
          );
        },
      }),
      defineTool({
        name: READ_RESULT_TOOL,
        description: 'Read on in a result that was cut.',
        input: z.object({ call: z.string(), offset: z.int().min(0) }),
        effect: 'read',
        runsAsLocalActivity: true,
        async run({ call, offset }, context) {
          const { text, untrusted } = await port.getCallResult(context, call);
          if (offset >= text.length)
            throw new ConductorError('invalid', `That result ends at ${text.length}.`);
          if (untrusted) context.markUntrusted();
          // Slightly exceeds the result limit, so that the prompt builder truncates it and appends the next
          // offset.
          return text.slice(offset, offset + MAX_TOOL_RESULT_LENGTH + 2).toWellFormed();
        },
      }),
    ],
  };
}
