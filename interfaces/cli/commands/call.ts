import { TERMINAL_CHANNEL } from '../../../domain/channels/registry.ts';
import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import { createDirectCall } from '../../../services/tool-calls/direct-calls.ts';
import type { Cli } from '../cli.ts';
import type { OutputOptions } from '../output.ts';
import { pollToolCall } from '../terminal/poll-tool-call.ts';

export async function runCallCommand(
  cli: Cli,
  tool: string,
  json: string | undefined,
  options: OutputOptions,
): Promise<void> {
  const input = parseArguments(json?.trim() || '{}');
  const notifier = await cli.getNotifier();
  const { db } = await cli.getContext();
  const callId = await createDirectCall(db, {
    kind: 'call',
    channel: TERMINAL_CHANNEL,
    personId: OWNER_ID,
    tool,
    input,
  });
  await notifier.signalToolCall(callId, 'toolCall');
  await pollToolCall(cli, callId, options);
}

function parseArguments(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch (error) {
    throw new ConductorError('invalid', `The arguments are not JSON: ${toConductorError(error).message}.`, {
      hint: `Quote them like this: '{"expression": "2 + 2"}'`,
    });
  }
}
