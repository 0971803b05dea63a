import type { Rule } from './check.ts';
import type { Patch } from './product-copy.ts';
import type { ChaosPlan } from './run-chaos.ts';

interface Safeguard {
  name: string;
  /** Patches that remove the safeguard from a copy of the build. */
  patches: Patch[];
  /** The rule that the checker must report as violated once the patches are applied. */
  expectedRule: Rule;
  plan: Pick<ChaosPlan, 'steps' | 'targets' | 'killPointPattern'>;
}

export const SAFEGUARDS: Safeguard[] = [
  {
    name: 'the write claim',
    patches: [
      {
        file: 'services/tool-calls/tool-call-execution.js',
        from: "call.status === 'running' && !isRepeatable",
        to: 'false',
      },
    ],
    expectedRule: 'write repeated',
    plan: { steps: ['log'], targets: ['hub'], killPointPattern: /depot log acted/ },
  },
  {
    name: 'the approval gate',
    patches: [{ file: 'domain/policy/policy.js', from: 'if (isRiskyEffect(effect))', to: 'if (false)' }],
    expectedRule: 'ran unapproved',
    plan: { steps: ['send'], targets: [] },
  },
  {
    name: 'obeying a denial',
    patches: [{ file: 'services/approvals/submit-decision.js', from: "choice === 'deny'", to: 'false' }],
    expectedRule: 'ran after denial',
    plan: { steps: ['send'], targets: [] },
  },
  {
    name: 'message de-duplication',
    patches: [
      { file: 'interfaces/chat/inbound-handler.js', from: /\$\{message\.key\}/, to: '${Math.random()}' },
    ],
    expectedRule: 'handled twice',
    plan: { steps: ['weigh'], targets: ['hub'], killPointPattern: /telegram acknowledgement arrived/ },
  },
  {
    name: 'acknowledging after storing',
    patches: [
      {
        file: 'interfaces/telegram/poll-updates.js',
        from: 'offset = undefined;',
        to: "if (updates.length) await api.call('getUpdates', { offset: updates.at(-1).update_id + 1 }, signal);",
      },
    ],
    expectedRule: 'unanswered',
    plan: { steps: ['weigh'], targets: ['hub'], killPointPattern: /telegram acknowledgement acted/ },
  },
  {
    name: 'the look-up before a Slack message is sent again',
    patches: [
      { file: 'interfaces/slack/channel.js', from: 'return keyedMessages.find(', to: 'return [].find(' },
    ],
    expectedRule: 'message repeated',
    plan: { steps: ['weigh'], targets: ['hub'], killPointPattern: /slack send acted/ },
  },
];
