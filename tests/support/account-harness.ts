import { onTestFinished } from 'vitest';
import { OWNER_ID } from '../../domain/person.ts';
import { getApprovalDetails, type ToolCall } from '../../domain/tool-calls/tool-call.ts';
import { findPerson } from '../../services/people/people.ts';
import { createPluginContext } from '../../services/tool-calls/plugin-context.ts';
import { createToolHarness } from './tool-harness.ts';

interface FakeService {
  env: Record<string, string>;
  close(this: void): void | Promise<void>;
}

/** A tool harness with one account plugin enabled and pointed at a fake, which is closed after the test. */
export async function createAccountHarness<F extends FakeService>(
  pluginName: string,
  pendingFake: F | Promise<F>,
) {
  const fake = await pendingFake;
  onTestFinished(fake.close);
  const harness = await createToolHarness({ env: fake.env, config: { plugins: { enabled: [pluginName] } } });
  const plugin = (await harness.getCatalog()).enabled.find((candidate) => candidate.name === pluginName)!;
  const owner = (await findPerson(harness.db, harness.config.getSettings(), OWNER_ID))!;
  const context = createPluginContext(harness, plugin, owner, new AbortController().signal);
  return {
    harness,
    fake,
    checkCredentials: () => plugin.checkCredentials!(context),
    observe: () => plugin.observe!(context),
  };
}

/** Returns the summary shown on a waiting call's approval card. */
export function getApprovalSummary(call: ToolCall): string {
  return getApprovalDetails(call).summary;
}
