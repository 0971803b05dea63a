import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getConversationWorkflowId } from '../../../domain/workflow-contract.ts';
import { getHubStatus } from '../../../infrastructure/control/client.ts';
import { getEmbeddedAddress } from '../../../infrastructure/temporal/address.ts';
import { connectTemporal, type TemporalClient } from '../../../infrastructure/temporal/client.ts';
import { openAppContext } from '../../../services/app-context.ts';
import { startFakeParcelService } from '../../fakes/parcel-service.ts';
import { EXECUTABLE_PATH, runCommand, startProcess } from '../../support/processes.ts';
import { BOT_TOKEN, type Chat } from '../harness/bot-api.ts';
import type { BenchmarkFixture } from '../harness/fixture.ts';
import { createRange } from '../harness/timing.ts';
import { CONTEXT_TOKENS, createThreeFileTask, FIRST_USER_ID } from './subject.ts';

const OWNER_USER_ID = 1001;

export type Conductor = Awaited<ReturnType<typeof startConductor>>;

const sumFileSizes = (directory: string, namePattern: RegExp) =>
  readdirSync(directory)
    .filter((file) => namePattern.test(file))
    .reduce((sum, file) => sum + statSync(join(directory, file)).size, 0);

/**
 * Starts the built product with its defaults, except that every plugin is enabled and there is no daily token
 * budget.
 */
export async function startConductor(
  fixture: BenchmarkFixture,
  directory: string,
  extraEnv: Record<string, string> = {},
  executable = EXECUTABLE_PATH,
) {
  const [homeDirectory, filesDirectory] = [join(directory, 'home'), join(directory, 'files')];
  for (const path of [join(homeDirectory, 'plugins'), filesDirectory]) mkdirSync(path, { recursive: true });
  const parcelService = await startFakeParcelService();
  writeFileSync(join(homeDirectory, 'plugins', 'parcels.mjs'), parcelService.plugins['parcels.mjs']);
  const env = {
    ...extraEnv,
    CONDUCTOR_HOME: homeDirectory,
    CONDUCTOR_PROVIDER: 'compatible',
    CONDUCTOR_MODEL: 'test-model',
    CONDUCTOR_BASE_URL: fixture.modelUrl,
    TELEGRAM_BOT_TOKEN: BOT_TOKEN,
    TELEGRAM_OWNER_ID: String(OWNER_USER_ID),
    TELEGRAM_API_ROOT: fixture.telegramUrl,
  };
  const plugins: { name: string }[] = JSON.parse(
    (await runCommand(env, ['plugins', 'list', '--json'])).stdout,
  );
  const { config, db } = await openAppContext(env);
  config.set(
    'plugins.enabled',
    plugins.map(({ name }) => name),
  );
  config.set('security.system_commands', true);
  config.set('security.filesystem_access', { enabled: true, allowed_paths: [filesDirectory] });
  config.set('ai.context_tokens', CONTEXT_TOKENS);
  config.set('ai.budget.person_tokens', null);

  /** Adds `count` members with consecutive Telegram ids from `FIRST_USER_ID`. */
  async function addMembers(count: number) {
    const ids = createRange(count).map((index) => String(FIRST_USER_ID + index));
    const grants = JSON.stringify(['files', 'parcels']);
    const people = ids.map((id) => ({ id, name: `User ${id}`, role: 'member' as const, grants }));
    const identities = ids.map((id) => ({ channel: 'telegram', externalId: id, personId: id }));
    await db
      .insertInto('people')
      .values(people)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    await db
      .insertInto('identities')
      .values(identities)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
  await addMembers(20);

  // HUB_NODE_OPTIONS passes flags such as --cpu-prof to the hub alone.
  const startHub = () =>
    startProcess({ ...env, NODE_OPTIONS: process.env.HUB_NODE_OPTIONS }, ['start'], executable);
  let hub = await startHub();
  let topic = 0;

  async function withTemporalClient<T>(callback: (client: TemporalClient['client']) => Promise<T>) {
    const temporal = await connectTemporal(
      getEmbeddedAddress((await getHubStatus(homeDirectory))!.engine.port!),
    );
    return callback(temporal.client).finally(() => temporal[Symbol.asyncDispose]());
  }

  /** Returns the history size of the conversation workflow's current run. */
  async function getHistoryBytes({ user, topic: thread }: Chat) {
    const conversationQuery = db
      .selectFrom('conversations')
      .select('id')
      .where('address', '=', `${user}:${thread}`);
    const workflowId = getConversationWorkflowId((await conversationQuery.executeTakeFirstOrThrow()).id);
    return (await withTemporalClient((client) => client.workflow.getHandle(workflowId).describe()))
      .historySize!;
  }

  const getStorageBytes = () => ({
    store: sumFileSizes(homeDirectory, /^conductor\.db/),
    temporal: sumFileSizes(join(homeDirectory, 'engine'), /\.db/),
  });

  return {
    env,
    db,
    filesDirectory,
    parcelService,
    addMembers,
    withTemporalClient,
    getHistoryBytes,
    getStorageBytes,
    getStoredBytes: async () => getStorageBytes().store + getStorageBytes().temporal,
    getPids: () => [hub.pid],
    // Uses the owner, because a member is limited to 100 messages per minute.
    createChat: () => ({ user: OWNER_USER_ID, topic: ++topic }),
    threeToolTask: createThreeFileTask(filesDirectory, 'files_read'),
    async killAndRestart() {
      await hub.kill();
      hub = await startHub();
    },
    async stop() {
      await hub.kill('SIGTERM');
      await db.destroy();
      parcelService.close();
    },
  };
}
