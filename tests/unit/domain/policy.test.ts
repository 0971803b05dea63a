import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { evaluatePolicy, isRiskyEffect, type PolicyInput } from '../../../domain/policy/policy.ts';

const baseInput: PolicyInput = {
  tool: 'mail_send',
  plugin: { name: 'mail', access: 'granted' },
  caller: { role: 'owner', grants: [] },
  allowedTools: null,
  override: undefined,
  effect: 'read',
  private: true,
  audience: 'private',
  background: false,
  alwaysAllowed: false,
  hasPriorUnknownOutcome: false,
  provenance: undefined,
};
const untrusted = { isUserProvided: false, hasModelGeneratedTarget: false };
const member = { role: 'member', grants: ['mail'] } as const;

test.each<[string, Partial<PolicyInput>, string]>([
  ['reading', {}, 'allow'],
  ['changing', { effect: 'change' }, 'allow'],
  ['reaching people', { effect: 'reach' }, 'ask'],
  ['reaching people, always allowed', { effect: 'reach', alwaysAllowed: true }, 'allow'],
  ['the same in the background', { effect: 'reach', alwaysAllowed: true, background: true }, 'ask'],
  ['the same with untrusted content', { effect: 'reach', alwaysAllowed: true, provenance: untrusted }, 'ask'],
  [
    'the owner’s "allow" with untrusted content',
    { effect: 'reach', override: 'allow', provenance: untrusted },
    'ask',
  ],
  [
    'the owner’s "trust" with untrusted content',
    { effect: 'reach', override: 'trust', provenance: untrusted },
    'allow',
  ],
  ['adding with untrusted content', { effect: 'add', provenance: untrusted }, 'allow'],
  ['changing with untrusted content', { effect: 'change', provenance: untrusted }, 'ask'],
  ['remembering with untrusted content', { effect: 'instruct', provenance: untrusted }, 'ask'],
  [
    'remembering user-provided text',
    { effect: 'instruct', provenance: { ...untrusted, isUserProvided: true } },
    'allow',
  ],
  ['fetching a model-generated URL', { provenance: { ...untrusted, hasModelGeneratedTarget: true } }, 'ask'],
  [
    'retrying after an unknown outcome',
    { effect: 'add', hasPriorUnknownOutcome: true, override: 'trust' },
    'ask',
  ],
  ['private data in a group', { audience: 'group', override: 'trust' }, 'ask'],
  ['public data in a group', { audience: 'group', private: false }, 'allow'],
  ['a member without a grant', { caller: { ...member, grants: [] } }, 'refuse'],
  ['a member with a grant', { caller: member }, 'allow'],
  [
    'a member granted an owner-only plugin',
    { caller: member, plugin: { name: 'mail', access: 'owner' } },
    'refuse',
  ],
  ['a tool that is not in allowedTools', { allowedTools: ['mail_read'] }, 'refuse'],
])('%s', (_, input, verdict) => {
  expect(evaluatePolicy({ ...baseInput, ...input }).verdict).toBe(verdict);
});

const inputArbitrary = fc
  .record({
    effect: fc.constantFrom(
      'pure',
      'read',
      'add',
      'change',
      'instruct',
      'reach',
      'spend',
      'deploy',
      'destroy',
      'execute',
      'secure',
      'declared',
    ),
    override: fc.constantFrom(undefined, 'allow', 'ask', 'refuse'),
    audience: fc.constantFrom('private', 'group'),
    private: fc.boolean(),
    background: fc.boolean(),
    alwaysAllowed: fc.boolean(),
    hasPriorUnknownOutcome: fc.boolean(),
  })
  .map((input) => ({ ...baseInput, ...input }));
const provenanceArbitrary = fc.record({
  isUserProvided: fc.boolean(),
  hasModelGeneratedTarget: fc.boolean(),
});
const STRICTNESS = { allow: 0, ask: 1, refuse: 2 };

test('untrusted content never relaxes a verdict, and never allows a risky call', async () => {
  const property = fc.property(inputArbitrary, provenanceArbitrary, (input, provenance) => {
    const { verdict } = evaluatePolicy({ ...input, provenance });
    expect(STRICTNESS[verdict]).toBeGreaterThanOrEqual(STRICTNESS[evaluatePolicy(input).verdict]);
    expect(isRiskyEffect(input.effect) && verdict === 'allow').toBe(false);
  });
  await fc.assert(property, { seed: 7, numRuns: 2000 });
});
