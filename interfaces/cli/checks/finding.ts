import type { AppContext } from '../../../services/app-context.ts';
import type { Cli } from '../cli.ts';

export interface CheckFinding {
  readonly level: 'ok' | 'warning' | 'problem';
  readonly text: string;
  readonly fix?: string;
}

/** A thrown error is reported as a `problem` finding, with the error's `hint` as its `fix`. */
export type DiagnosticCheck = (context: AppContext, cli: Cli) => Promise<readonly CheckFinding[]>;

export const createProblem = (text: string, fix?: string): CheckFinding => ({ level: 'problem', text, fix });
export const createWarning = (text: string, fix?: string): CheckFinding => ({ level: 'warning', text, fix });

/** Returns `findings`, or a single `ok` finding with `text` if it is empty. */
export function defaultToOk(findings: readonly CheckFinding[], text: string): readonly CheckFinding[] {
  return findings.length > 0 ? findings : [{ level: 'ok', text }];
}
