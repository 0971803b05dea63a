import type { RecordedRequest, ScriptedResponse } from '../fakes/model.ts';

export const MISSION_REPORT = 'All three parcels are logged.';

export const formatToolCommand = (tool: string, input: object) => `do ${tool} ${JSON.stringify(input)}`;

const MISSION_STEPS = ['Graz', 'Bern', 'Riga'].map((to, index) => ({
  id: `step-${index + 1}`,
  task: formatToolCommand('parcel_log', { to }),
  tools: ['parcel_log'],
  dependsOn: index === 0 ? [] : [`step-${index}`],
}));

export const getLastPrompt = ({ messages }: RecordedRequest) =>
  messages.findLast(({ role }) => role === 'user')!.text;

/**
 * The fake model of the recorder and the tests. It recognizes a mission's planning and review prompts by
 * the JSON keys that they request. Otherwise it reads every line since its own last message, because a
 * reminder or a mission report can arrive in the same request as a user message. It calls the tool that a
 * `do <tool> <json>` line names, and echoes the lines if there is none.
 */
export function respondToRequest(request: RecordedRequest): ScriptedResponse {
  const prompt = getLastPrompt(request);
  if (prompt.includes('"dependsOn"')) return { text: JSON.stringify({ steps: MISSION_STEPS }) };
  if (prompt.includes('"achieved"'))
    return { text: JSON.stringify({ achieved: true, report: MISSION_REPORT, retry: null }) };

  const { messages } = request;
  const newMessages = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  // Lines in ⟦⟧ are annotations of the prompt, which a real model does not repeat.
  const lines = newMessages.flatMap(({ text }) => text.split('\n')).filter((line) => /^[^⟦]/.test(line));
  const [, name, input] = /^do (\w+) (.*)$/m.exec(lines.join('\n')) ?? [];
  if (name) return { calls: [{ name, input: JSON.parse(input!) }] };
  return { text: lines.map((line) => `Echo: ${line}`).join('\n') || 'Echo' };
}
