import { TERMINAL_CHANNEL } from '../../../domain/channels/registry.ts';
import { ConductorError } from '../../../domain/errors.ts';
import { generateId } from '../../../domain/ids.ts';
import { BUILT_IN_MISSIONS } from '../../../domain/missions/mission.ts';
import { OWNER_ID } from '../../../domain/person.ts';
import {
  getTerminalConversation,
  withTerminalPresence,
} from '../../../services/conversations/delivery-targets.ts';
import { stopConversation } from '../../../services/conversations/stop-conversation.ts';
import { cancelMission, resumeMission, startMission } from '../../../services/missions/lifecycle.ts';
import { resolveMissionObjective } from '../../../services/missions/saved-missions.ts';
import { canReadTurn } from '../../../services/traces/load-trace.ts';
import { findMission } from '../../../store/missions.ts';
import { getTurn } from '../../../store/turns.ts';
import type { Cli } from '../cli.ts';
import { type OutputOptions, printResult, printToStderr, printToStdout } from '../output.ts';
import { pollMission } from '../traces/poll-mission.ts';

interface RunOptions extends OutputOptions {
  readonly demo?: boolean;
  readonly detach?: boolean;
}

export async function runMissionCommand(
  cli: Cli,
  objectiveOrName: string,
  options: RunOptions,
): Promise<void> {
  const context = await cli.getContext();
  const { objective, name = '' } = await resolveMissionObjective(
    context.config.homeDirectory,
    objectiveOrName,
  );
  if (!options.demo && (await cli.host.getModelSummary(context)))
    return launchMission(cli, objective, options);
  if (!BUILT_IN_MISSIONS.has(name)) {
    throw new ConductorError(
      'configuration',
      'The scripted model can run only the missions "incident" and "ticket".',
      {
        hint: 'Try `conductor run incident --demo`, or connect a model with `conductor ai setup`.',
      },
    );
  }
  printToStderr(
    'This is a demo: the model is scripted, and the site and GitHub are local stand-ins. The engine and plugins are real.',
  );
  const { withMissionDemo } = await import('../demo/mission-demo.ts');
  await withMissionDemo(cli, name, (demoCli, demoObjective) =>
    launchMission(demoCli, demoObjective, { json: options.json, demo: true }),
  );
}

async function launchMission(cli: Cli, objective: string, options: RunOptions): Promise<void> {
  const { db } = await cli.getContext();
  const id = generateId();
  const origin = {
    conversationId: (await getTerminalConversation(db)).id,
    channel: TERMINAL_CHANNEL,
    audience: 'private',
  } as const;
  await startMission(db, await cli.getNotifier(), {
    id,
    personId: OWNER_ID,
    objective,
    origin,
    hasUntrustedInput: false,
  });
  if (options.detach) return printResult(options, { id }, () => id);
  printToStderr(`Mission ${id} has started.${options.demo ? '' : ' Ctrl-C leaves it running.'}`);
  await withTerminalPresence(db, () => pollMission(cli, id, options), id);
}

export async function runResumeCommand(
  cli: Cli,
  id: string,
  step: string | undefined,
  options: OutputOptions,
): Promise<void> {
  const { db } = await cli.getContext();
  if (!(await findMission(db, id))) throw new ConductorError('not-found', `There is no mission ${id}.`);
  if (!canReadTurn(await getTurn(db, id), OWNER_ID))
    throw new ConductorError('invalid', 'That is somebody else’s private mission.');
  await resumeMission(db, await cli.getNotifier(), id, step);
  await withTerminalPresence(db, () => pollMission(cli, id, options), id);
}

export async function cancelRun(cli: Cli, id: string): Promise<void> {
  const { db } = await cli.getContext();
  const { kind, conversationId, personId, finishedAt } = await getTurn(db, id);
  if (finishedAt !== null) return printToStdout('That run has already ended.');
  if (conversationId) await stopConversation(db, await cli.getNotifier(), conversationId, personId);
  else if (kind === 'mission') await cancelMission(db, await cli.getNotifier(), id);
  else
    throw new ConductorError('invalid', 'That is a single call.', {
      hint: `If it waits, \`conductor deny ${id}\` ends it.`,
    });
  printToStdout('Cancelled.');
}
