import { BUILT_IN_MISSIONS } from '../../../domain/missions/mission.ts';
import { PLAN_PROMPT_HEADING, REVIEW_PROMPT_HEADING } from '../../../domain/missions/prompts.ts';
import type { Cli } from '../cli.ts';
import { getDemoHomeDirectory } from '../traces/run-homes.ts';
import { startDemoServices } from './demo-services.ts';
import { withIsolatedHome } from './isolated-home.ts';
import { type ScriptMessage, type ScriptStep, startScriptedModelServer } from './scripted-model.ts';

const DEMO_REPOSITORY = { owner: 'example', repo: 'shop' };

interface DemoStep {
  readonly id: string;
  readonly task: string;
  readonly tool: string;
  readonly input: object;
  readonly dependsOn?: readonly string[];
}

function getDemoSteps(missionName: string, siteUrl: string): readonly DemoStep[] {
  if (missionName === 'incident') {
    return [
      { id: 'site', task: 'See whether the site answers.', tool: 'url_status', input: { url: siteUrl } },
      {
        id: 'builds',
        task: 'Find the latest failed run.',
        tool: 'gh_workflow_runs',
        input: { ...DEMO_REPOSITORY, status: 'failure' },
      },
      {
        id: 'logs',
        task: 'Read its log.',
        tool: 'gh_run_logs',
        input: { ...DEMO_REPOSITORY, runId: 41 },
        dependsOn: ['builds'],
      },
    ];
  }
  const body = 'Thank you. This morning’s deploy failed, and we are restoring it now.';
  return [
    { id: 'read', task: 'Read the issue.', tool: 'gh_get_issue', input: { ...DEMO_REPOSITORY, number: 12 } },
    { id: 'duplicates', task: 'Look for duplicates.', tool: 'gh_list_issues', input: DEMO_REPOSITORY },
    {
      id: 'answer',
      task: 'Post an answer.',
      tool: 'gh_comment',
      input: { ...DEMO_REPOSITORY, number: 12, body },
      dependsOn: ['read', 'duplicates'],
    },
  ];
}

/** A review reports success only if the plugins' results contain every `evidence` string. */
const REVIEWS: Readonly<Record<string, { readonly evidence: readonly string[]; readonly report: string }>> = {
  incident: {
    evidence: ['502', 'DATABASE_URL is not set'],
    report:
      'The site answers 502 because deploy run 41 failed: `DATABASE_URL is not set`. Proposed fix: set that variable again, and re-run the deploy.',
  },
  ticket: {
    evidence: ['Checkout answers 502', 'Commented'],
    report: 'Issue 12 is an urgent bug with no duplicate. The answer was approved and posted.',
  },
};

function getScriptedResponse(
  missionName: string,
  steps: readonly DemoStep[],
  messages: readonly ScriptMessage[],
): ScriptStep {
  const prompt = messages.find((message) => message.role === 'user')?.content ?? '';
  if (prompt.includes(PLAN_PROMPT_HEADING)) {
    return {
      text: JSON.stringify({
        steps: steps.map(({ id, task, tool, dependsOn }) => ({ id, task, tools: [tool], dependsOn })),
      }),
    };
  }
  if (prompt.includes(REVIEW_PROMPT_HEADING)) {
    const { evidence = [], report = '' } = REVIEWS[missionName] ?? {};
    const achieved = evidence.every((snippet) => prompt.includes(snippet));
    return {
      text: JSON.stringify({
        achieved,
        report: `(scripted) ${achieved ? report : 'The steps did not bring back what the script expects.'}`,
      }),
    };
  }
  const step = steps.find(({ id }) => prompt.includes(`this step (${id})`));
  const lastMessage = messages.at(-1);
  const hasToolResult = messages.some((message) => message.role === 'tool');
  return step && !hasToolResult
    ? { tool: step.tool, input: step.input }
    : { text: `(scripted) ${lastMessage?.content}` };
}

/** Runs `callback` in the demo home, with a scripted model and fake services. */
export async function withMissionDemo(
  cli: Cli,
  missionName: string,
  callback: (demoCli: Cli, objective: string) => Promise<void>,
): Promise<void> {
  const fakeServices = await startDemoServices();
  const siteUrl = `${fakeServices.url}/shop`;
  const model = await startScriptedModelServer((messages) =>
    getScriptedResponse(missionName, getDemoSteps(missionName, siteUrl), messages),
  );
  const env = {
    ...model.env,
    CONDUCTOR_GITHUB_ACTIONS_API_URL: fakeServices.url,
    CONDUCTOR_GITHUB_ACTIONS_TOKEN: 'stand-in-token',
    CONDUCTOR_CONFIG: JSON.stringify({
      plugins: { enabled: ['github_actions'] },
      security: { allowed_hosts: [new URL(siteUrl).host] },
    }),
  };
  const details =
    missionName === 'incident' ? `${siteUrl}, built from example/shop` : 'issue 12 of example/shop';
  try {
    await withIsolatedHome(cli, getDemoHomeDirectory(cli), env, (demoCli) =>
      callback(demoCli, `${BUILT_IN_MISSIONS.get(missionName)}\n\nThis time: ${details}`),
    );
  } finally {
    model.close();
    fakeServices.close();
  }
}
