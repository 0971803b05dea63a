import { expect, test } from 'vitest';
import { checkJournal, type Rule } from './check.ts';
import type { JournalEvent, Platform, Step } from './journal.ts';

const createServiceCall = (step: Step, overrides = {}): JournalEvent => ({
  type: 'service-call',
  ref: 'j1.0',
  step,
  responseNumber: 1,
  key: 'a',
  ...overrides,
});
const createButtonPress = (choice: 'Approve' | 'Deny'): JournalEvent => ({
  type: 'button-press',
  ref: 'j1.0',
  platform: 'slack',
  choice,
});
const formatReport = (outcome: string, responseNumber = 2) => `Report ${responseNumber} j1=${outcome} end`;
const DONE_REPORT = formatReport('done');

function checkSingleStep(step: Step, events: JournalEvent[], texts: string[], platform: Platform = 'slack') {
  return checkJournal({
    events: [{ type: 'job-submitted', job: { id: 'j1', platform, chat: '1', steps: [step] } }, ...events],
    messages: texts.map((text) => ({ platform, chat: '1', text })),
    rejectedRequests: [],
  });
}

test.each<[Rule | 'nothing', Step, JournalEvent[], string[]]>([
  ['nothing', 'log', [createServiceCall('log')], [DONE_REPORT]],
  ['nothing', 'log', [createServiceCall('log')], [formatReport('unknown')]],
  ['nothing', 'book', [createServiceCall('book'), createServiceCall('book')], [DONE_REPORT]],
  [
    'nothing',
    'send',
    [createButtonPress('Approve'), createButtonPress('Deny'), createServiceCall('send')],
    [DONE_REPORT, 'That was already decided.'],
  ],
  ['unanswered', 'log', [createServiceCall('log')], []],
  ['unanswered', 'remind', [], [DONE_REPORT]],
  ['unanswered', 'later', [], [DONE_REPORT]],
  ['handled twice', 'weigh', [], [DONE_REPORT, formatReport('done', 3)]],
  ['handled twice', 'weigh', [{ type: 'model-request', jobs: ['j1', 'j1'] }], [DONE_REPORT]],
  ['write repeated', 'log', [createServiceCall('log'), createServiceCall('log')], [DONE_REPORT]],
  [
    'write repeated',
    'book',
    [createServiceCall('book'), createServiceCall('book', { key: 'b' })],
    [DONE_REPORT],
  ],
  [
    'step repeated',
    'track',
    [createServiceCall('track'), createServiceCall('track', { responseNumber: 2 })],
    [DONE_REPORT],
  ],
  ['ran unapproved', 'send', [createServiceCall('send')], [DONE_REPORT]],
  ['ran unapproved', 'send', [createServiceCall('send'), createButtonPress('Approve')], [DONE_REPORT]],
  [
    'ran after denial',
    'send',
    [createButtonPress('Deny'), createButtonPress('Approve'), createServiceCall('send')],
    [DONE_REPORT],
  ],
  ['untrue report', 'log', [], [DONE_REPORT]],
  ['untrue report', 'log', [createServiceCall('log')], [formatReport('failed')]],
  ['message repeated', 'weigh', [], [DONE_REPORT, DONE_REPORT]],
  ['message repeated', 'remind', [], [DONE_REPORT, 'Reminder j1.0', 'Reminder j1.0']],
  [
    'message repeated',
    'send',
    [createButtonPress('Approve'), createServiceCall('send')],
    [DONE_REPORT, 'That was already decided.'],
  ],
  ['left unfinished', 'weigh', [], [DONE_REPORT, 'Approved by Owner, running: ref: j1.0']],
  ['stray message', 'weigh', [], [DONE_REPORT, 'Something went wrong on my side']],
])('the checker reports %s for journal %#', (rule, step, events, texts) => {
  const rules = checkSingleStep(step, events, texts).violations.map((violation) => violation.rule);
  expect(rules[0] ?? 'nothing').toBe(rule);
});

test('a duplicate Telegram reply is counted but is not a violation', () => {
  const result = checkSingleStep('weigh', [], [DONE_REPORT, DONE_REPORT], 'telegram');
  expect(result).toMatchObject({ violations: [], counts: { 'repeated Telegram messages': 1 } });
});
