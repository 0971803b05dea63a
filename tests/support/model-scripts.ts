import type { RecordedRequest, ScriptedResponse } from '../fakes/model.ts';

/** Returns the last line of the last user message, which excludes the header that the prompt adds. */
export function getLastUserText(request: RecordedRequest) {
  return request.messages
    .findLast((message) => message.role === 'user')!
    .text.split('\n')
    .at(-1)!;
}

/**
 * A model script. For `do tool {json}; tool {json}` it makes those calls, one per round, and then echoes the
 * last result. It echoes any other message, including an approval's outcome.
 */
export function followCommands(request: RecordedRequest): ScriptedResponse {
  const userText = getLastUserText(request);
  if (!userText.startsWith('do ')) return { text: `Heard: ${userText}` };
  const results = request.messages
    .slice(request.messages.findLastIndex((message) => message.role === 'user') + 1)
    .filter((message) => message.role === 'tool');
  const [, name, input] = /^(\w+) (.*)$/.exec(userText.slice(3).split('; ')[results.length] ?? '') ?? [];
  return name
    ? { calls: [{ name, input: JSON.parse(input!) }] }
    : { text: `Result: ${results.at(-1)!.text}` };
}
