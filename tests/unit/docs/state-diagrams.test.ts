import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { TURN_TRANSITIONS } from '../../../domain/conversations/turn.ts';
import { TOOL_CALL_TRANSITIONS } from '../../../domain/tool-calls/tool-call.ts';

const diagrams = readFileSync(new URL('../../../docs/architecture.md', import.meta.url), 'utf8')
  .split('stateDiagram-v2')
  .slice(1);

function listEdges(diagram: string) {
  const edges = diagram.slice(0, diagram.indexOf('```')).matchAll(/^\s*(\w+) --> (\w+)/gm);
  return new Set(Array.from(edges, ([, from, to]) => `${from} ${to}`));
}

/** A diagram draws the statuses in `groups` as one node. Transitions within a node are left out. */
function listTransitions(table: Record<string, readonly string[]>, groups: Record<string, string>) {
  const pairs = Object.entries(table).flatMap(([from, targets]) =>
    targets.map((to) => [groups[from] ?? from, groups[to] ?? to]),
  );
  return new Set(pairs.filter(([from, to]) => from !== to).map((pair) => pair.join(' ')));
}

test('the state diagram of a turn matches its transition table', () => {
  expect(listEdges(diagrams[0]!)).toEqual(
    listTransitions(TURN_TRANSITIONS, { done: 'ended', halted: 'ended', failed: 'ended' }),
  );
});

test('the state diagram of a tool call matches its transition table', () => {
  expect(listEdges(diagrams[1]!)).toEqual(
    listTransitions(TOOL_CALL_TRANSITIONS, { failed: 'notDone', refused: 'notDone', skipped: 'notDone' }),
  );
});
