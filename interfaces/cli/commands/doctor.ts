import { toConductorError } from '../../../domain/errors.ts';
import type { AppContext } from '../../../services/app-context.ts';
import { type CheckFinding, createProblem, type DiagnosticCheck } from '../checks/finding.ts';
import {
  checkHomeDirectory,
  checkPersonas,
  checkSecrets,
  checkSettings,
  checkStore,
} from '../checks/home-checks.ts';
import { checkHub, checkModels, checkPlugins, checkWorkflows } from '../checks/service-checks.ts';
import type { Cli } from '../cli.ts';
import { EXIT_CODES, formatTable, type OutputOptions, printResult } from '../output.ts';

const CHECKS: Readonly<Record<string, DiagnosticCheck>> = {
  Home: checkHomeDirectory,
  Settings: checkSettings,
  Store: checkStore,
  Secrets: checkSecrets,
  Personas: checkPersonas,
  Model: checkModels,
  Plugins: checkPlugins,
  Hub: checkHub,
  Workflows: checkWorkflows,
};

type NamedFinding = CheckFinding & { readonly check: string };

/** Read-only. Does not start the hub. */
export async function runDoctorCommand(cli: Cli, options: OutputOptions): Promise<void> {
  const findings = await cli.getContext().then(
    (context) => runChecks(context, cli),
    (error: unknown) => [
      {
        check: 'Home',
        ...toFinding(
          error,
          'Correct that, check CONDUCTOR_DATABASE_URL if it is set, or run `conductor restore FILE`.',
        ),
      },
    ],
  );
  const ok = findings.every(({ level }) => level !== 'problem');
  if (!ok) process.exitCode = EXIT_CODES.failed;
  printResult(options, { ok, findings }, () =>
    formatTable(
      findings.flatMap(({ level, check, text, fix }) => [
        [level, check, text],
        ...(fix ? [['', '', `Fix: ${fix}`]] : []),
      ]),
    ),
  );
}

async function runChecks(context: AppContext, cli: Cli): Promise<NamedFinding[]> {
  const findings: NamedFinding[] = [];
  for (const [check, runCheck] of Object.entries(CHECKS)) {
    const checkFindings = await runCheck(context, cli).catch((error: unknown) => [
      toFinding(error, 'See `conductor logs`.'),
    ]);
    findings.push(
      ...checkFindings.map((finding) => ({ check, ...finding, text: context.secrets.redact(finding.text) })),
    );
  }
  return findings;
}

function toFinding(error: unknown, defaultFix: string): CheckFinding {
  const { message, hint } = toConductorError(error);
  return createProblem(message, hint ?? defaultFix);
}
