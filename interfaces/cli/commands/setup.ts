import { autocomplete, confirm, intro, isCancel, log, multiselect, outro } from '@clack/prompts';
import { isPlatformName } from '../../../domain/channels/registry.ts';
import { ConductorError, toConductorError } from '../../../domain/errors.ts';
import { readOAuthGrant } from '../../../services/oauth/grants.ts';
import type { Cli } from '../cli.ts';
import { rewriteCommandHints } from '../output.ts';
import { setUpModel } from './ai.ts';
import { signInToAccount } from './auth.ts';
import { setUpClaudeDesktop } from './mcp-desktop.ts';
import { enablePlugin } from './plugins-enable.ts';
import { enableProactiveMode } from './proactive.ts';
import { installService, isServiceInstalled } from './service.ts';
import { setUpSlack } from './slack-setup.ts';
import { setUpTelegram } from './telegram-setup.ts';

interface SetupStep {
  readonly question: string;
  /** Description of the existing configuration, if any. */
  readonly currentState?: string | false;
  /** If true, the prompt defaults to yes while the step is unconfigured. */
  readonly isRecommended?: boolean;
  run(cli: Cli): Promise<unknown>;
}

async function listSetupSteps(cli: Cli): Promise<SetupStep[]> {
  const context = await cli.getContext();
  const { user, proactive } = context.config.getSettings();
  const model = await cli.host.getModelSummary(context);
  const getConnectionState = async (secretName: string): Promise<string | false> =>
    (await context.secrets.get(secretName)) !== undefined && 'connected';
  return [
    {
      question: 'Connect a model?',
      currentState: model && !model.problem && `${model.provider} ${model.model}`,
      isRecommended: true,
      run: setUpModel,
    },
    {
      question: 'Set your time zone?',
      currentState: user.timezone,
      isRecommended: true,
      run: chooseTimezone,
    },
    {
      question: 'Connect Telegram?',
      currentState: await getConnectionState('telegram.token'),
      run: setUpTelegram,
    },
    { question: 'Connect Slack?', currentState: await getConnectionState('slack.botToken'), run: setUpSlack },
    {
      question: 'Sign in to Google, for Gmail, Calendar and Drive?',
      currentState: (await readOAuthGrant(context, 'google')) && 'signed in',
      run: () => signInToAccount(cli, 'google'),
    },
    { question: 'Turn on more plugins?', run: choosePlugins },
    { question: 'Add Conductor to Claude Desktop?', run: setUpClaudeDesktop },
    {
      question: 'Turn on proactive mode?',
      currentState: proactive.enabled && 'on',
      run: enableProactiveMode,
    },
    {
      question: 'Start Conductor whenever you log in?',
      currentState: isServiceInstalled(cli) && 'installed',
      run: installService,
    },
  ];
}

/** Each step saves its own result, so the wizard can be cancelled or rerun without data loss. */
export async function runSetupWizard(cli: Cli): Promise<void> {
  if (!cli.isInteractive) {
    throw new ConductorError('invalid', 'Set-up asks questions, and so needs a terminal.', {
      hint: 'Without one, use `conductor config set` or the variables in docs/configuration.md.',
    });
  }
  intro('Setting up Conductor. Every step can be skipped.');
  for (const step of await listSetupSteps(cli)) {
    if (!(await runSetupStep(cli, step))) return outro('Stopped. What was set up so far is kept.');
  }
  outro(
    rewriteCommandHints('Done. `conductor chat` talks to it, and `conductor status` shows how it stands.'),
  );
}

/** Retries `step` until it succeeds or is declined. Returns false if the user cancels the wizard. */
async function runSetupStep(cli: Cli, step: SetupStep): Promise<boolean> {
  const { question, currentState, isRecommended = false } = step;
  let prompt = {
    message: currentState ? `${question} (now: ${currentState})` : question,
    initialValue: isRecommended && !currentState,
  };
  for (;;) {
    const answer = await confirm(prompt);
    if (answer !== true) return !isCancel(answer);
    try {
      await step.run(cli);
      return true;
    } catch (error) {
      log.error(rewriteCommandHints(toConductorError(error).messageWithHint));
      prompt = { message: 'Try that step again?', initialValue: false };
    }
  }
}

async function chooseTimezone(cli: Cli): Promise<void> {
  const { config } = await cli.getContext();
  const currentTimezone =
    config.getSettings().user.timezone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const timezones = [...new Set([currentTimezone, ...Intl.supportedValuesOf('timeZone')])];
  const options = timezones.map((value) => ({ value, label: value.replaceAll('_', ' ') }));
  const timezone = await autocomplete({
    message: 'Type a large city near you',
    options,
    initialValue: currentTimezone,
    maxItems: 6,
  });
  if (typeof timezone === 'string') config.set('user.timezone', timezone);
}

async function choosePlugins(cli: Cli): Promise<void> {
  const { all: allPlugins, enabled } = await cli.host.loadCatalog(await cli.getContext());
  const disabledPlugins = allPlugins.filter(
    (plugin) => !enabled.includes(plugin) && !isPlatformName(plugin.name),
  );
  const options = disabledPlugins.map(({ name, description }) => ({ value: name, hint: description }));
  if (options.length === 0) return log.info('Every plugin is on.');
  const selectedNames = await multiselect({
    message: 'Which? Space picks, Enter goes on.',
    options,
    required: false,
  });
  for (const name of isCancel(selectedNames) ? [] : selectedNames) {
    await enablePlugin(cli, name).catch((error: unknown) =>
      log.error(rewriteCommandHints(toConductorError(error).messageWithHint)),
    );
  }
}
