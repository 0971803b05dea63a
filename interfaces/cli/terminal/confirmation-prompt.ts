import { ConductorError } from '../../../domain/errors.ts';
import type { Cli } from '../cli.ts';

/** Prompts before an irreversible action. Throws if the CLI is not interactive. */
export async function promptForConfirmation(cli: Cli, message: string): Promise<boolean> {
  if (!cli.isInteractive) throw new ConductorError('invalid', message, { hint: 'Add --yes to go ahead.' });
  const { confirm } = await import('@clack/prompts');
  return (await confirm({ message, initialValue: false })) === true;
}
