import { isCancel, select } from '@clack/prompts';
import { toConductorError } from '../../../domain/errors.ts';
import type { Cli } from '../cli.ts';
import { runTour } from '../demo/tour.ts';
import { printToStderr, printToStdout } from '../output.ts';
import { setUpModel } from './ai.ts';
import { runChatCommand } from './chat.ts';

/** Interactive first run: offers model setup and the tour, then opens the chat. */
export async function runOnboarding(cli: Cli): Promise<void> {
  await cli.getNotifier();
  printToStdout('Conductor is ready.');
  while (!(await cli.host.getModelSummary(await cli.getContext()))) {
    const choice = await select({
      message: 'No model is set up yet. What would you like to do?',
      options: [
        { value: 'model', label: 'Set up a model', hint: 'with an API key, or Ollama' },
        { value: 'tour', label: 'Take the tour', hint: 'one minute, no key needed' },
        { value: 'chat', label: 'Open the chat anyway' },
      ],
    });
    if (isCancel(choice)) return;
    if (choice === 'chat') break;
    if (choice === 'tour') await runTour(cli);
    else await setUpModel(cli).catch((error) => printToStderr(toConductorError(error).messageWithHint));
  }
  await runChatCommand(cli);
}
