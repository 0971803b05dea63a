import type { ToolCall } from '../../domain/tool-calls/tool-call.ts';
import type { Catalog } from '../../domain/tools/plugin.ts';
import { MASKED_VALUE } from '../../domain/tools/tool.ts';

/** Returns a function that redacts the sensitive results and secret arguments of `calls` from any text. */
export function createCallRedactor(catalog: Catalog, calls: readonly ToolCall[]): (text: string) => string {
  // Includes disabled plugins, whose earlier calls may contain secrets.
  const tools = catalog.all.flatMap((plugin) => plugin.tools);
  const secrets = calls
    .flatMap((call) => {
      const tool = tools.find(({ name }) => name === call.tool);
      const input = Object(call.input);
      return [
        tool?.sensitive && call.status === 'done' && call.result,
        ...(tool?.secretArgs ?? []).map((name) => input[name]),
      ];
    })
    .filter((secret): secret is string => typeof secret === 'string' && secret.length >= 4)
    // Mission prompts contain results in JSON-escaped form.
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
  return (text) => secrets.reduce((redacted, secret) => redacted.replaceAll(secret, MASKED_VALUE), text);
}
