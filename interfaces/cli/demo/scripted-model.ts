import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

export interface ScriptMessage {
  readonly role: string;
  readonly content: string | null;
}

export type ScriptStep = { readonly text: string } | { readonly tool: string; readonly input: object };

export interface ScriptedModelServer {
  /** Environment variables that configure a hub to use this server. */
  readonly env: Readonly<Record<string, string>>;
  close(): void;
}

/** Starts a fake Chat Completions server on loopback whose responses come from `script`. */
export async function startScriptedModelServer(
  script: (messages: readonly ScriptMessage[]) => ScriptStep,
): Promise<ScriptedModelServer> {
  const server = createServer((request, response) => {
    json(request)
      .then((body) => {
        const step = script((body as { messages: ScriptMessage[] }).messages);
        const delta =
          'text' in step
            ? { content: step.text }
            : {
                tool_calls: [
                  {
                    index: 0,
                    id: 'scripted',
                    type: 'function',
                    function: { name: step.tool, arguments: JSON.stringify(step.input) },
                  },
                ],
              };
        const chunk = {
          choices: [{ index: 0, delta, finish_reason: 'text' in step ? 'stop' : 'tool_calls' }],
        };
        response
          .writeHead(200, { 'content-type': 'text/event-stream' })
          .end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
      })
      .catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    env: {
      CONDUCTOR_PROVIDER: 'compatible',
      CONDUCTOR_MODEL: 'scripted',
      CONDUCTOR_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    },
    close: () => server.close().closeAllConnections(),
  };
}
