import type { Server } from 'node:http';
import { describe, expect, test } from 'vitest';
import { isWriteEffect } from '../../../../domain/tools/tool.ts';
import { createToolHarness } from '../../../support/tool-harness.ts';
import type { WriteCases } from './write-cases.ts';

const suites = Object.values(
  import.meta.glob<WriteCases>('./*.cases.ts', { eager: true, import: 'default' }),
);

/** Destroys the connection instead of sending the first response for which `hasApplied` returns true. */
function dropResponse(server: Server, hasApplied: () => boolean) {
  const state = { isDropped: false };
  server.prependListener('request', (_, response) => {
    const writeHead = response.writeHead.bind(response);
    response.writeHead = (...head: [number]) => {
      if (!state.isDropped && hasApplied()) {
        state.isDropped = true;
        response.destroy();
      }
      return writeHead(...head);
    };
  });
  return state;
}

describe.each(suites)('$plugin', (suite) => {
  for (const writeCase of suite.cases) {
    const name = writeCase.variant ? `${writeCase.tool} (${writeCase.variant})` : writeCase.tool;

    test(`${name} is applied once when its response is lost, and has status ${writeCase.expectedStatus}`, async () => {
      const fixture = await suite.start();
      const input = typeof writeCase.input === 'function' ? await writeCase.input(fixture) : writeCase.input;
      expect(writeCase.countWrites(fixture)).toBe(0);
      const state = dropResponse(fixture.fake.server, () => writeCase.countWrites(fixture) > 0);

      const call = await fixture.harness.callTool(writeCase.tool, input);
      expect(call.status, call.result ?? '').toBe(writeCase.expectedStatus);
      expect(state.isDropped).toBe(true);
      if (writeCase.expectedStatus === 'unknown') expect(call.result).toContain('Outcome unknown');

      await fixture.harness.executeCall(call.id);
      expect(writeCase.countWrites(fixture)).toBe(1);
    });

    test(`${name} is applied once when the first response after approval is lost`, async () => {
      const fixture = await suite.start();
      const input = typeof writeCase.input === 'function' ? await writeCase.input(fixture) : writeCase.input;
      fixture.harness.config.set(`security.approvals.${writeCase.tool}`, 'ask');
      const pendingCall = await fixture.harness.proposeCall(writeCase.tool, input);
      expect(pendingCall.status).toBe('waiting');
      dropResponse(fixture.fake.server, () => true);

      const call = await fixture.harness.approveCall(pendingCall.id);
      expect(writeCase.countWrites(fixture), call.result ?? '').toBe(1);
    });
  }

  test('every write tool has a case', async () => {
    const { all } = await (await createToolHarness()).getCatalog();
    const writeTools = all
      .find(({ name }) => name === suite.plugin)!
      .tools.filter((tool) => isWriteEffect(tool.effect));
    const covered = [...suite.cases.map((writeCase) => writeCase.tool), ...(suite.localTools ?? [])];
    expect(new Set(covered)).toEqual(new Set(writeTools.map((tool) => tool.name)));
  });
});
