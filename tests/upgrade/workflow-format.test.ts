// What an upgrade from version 1 does to the store and to workflows of the older format.

import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { WORKFLOW_FORMAT } from '../../domain/workflow-contract.ts';
import { findFreePort } from '../../infrastructure/processes/free-port.ts';
import { getEmbeddedAddress } from '../../infrastructure/temporal/address.ts';
import { connectTemporal, type TemporalClient } from '../../infrastructure/temporal/client.ts';
import { startTemporalServer } from '../../infrastructure/temporal/server-process.ts';
import { BACKUP_STORE_FILE, extractArchive } from '../../services/backup/archive.ts';
import { withStoreFile } from '../../store/copy.ts';
import { getSchemaVersion } from '../../store/migrate.ts';
import { MIGRATIONS } from '../../store/schema/index.ts';
import { startFakeModel } from '../fakes/model.ts';
import { createCliHarness } from '../support/cli-harness.ts';
import { startProcess } from '../support/processes.ts';
import { createTempDirectory, STORE_KINDS, type StoreKind } from '../support/temp-context.ts';
import { closeAfterTest } from '../support/test-server.ts';
import { startAuthenticatedParcelService } from './authenticated-parcel-service.ts';
import {
  extractHome,
  loadPostgresDump,
  type Manifest,
  POSTGRES_SECRET_KEY,
  readManifest,
} from './fixture.ts';
import { respondToRequest } from './model-script.ts';

const VERSION = 'version-1';

async function createUpgradeHarness(store: StoreKind, env: Record<string, string> = {}) {
  const model = await closeAfterTest(startFakeModel({ respond: respondToRequest }));
  const parcels = await closeAfterTest(startAuthenticatedParcelService());
  const conductor = await createCliHarness({ store, env: { ...model.env, ...parcels.env, ...env } });
  await extractHome(VERSION, store, conductor.homeDirectory);
  if (store === 'postgres') await loadPostgresDump(VERSION, conductor.env.CONDUCTOR_DATABASE_URL!);
  return { conductor, parcels, manifest: readManifest(VERSION, store) };
}

async function expectRecordedWorkflowsTerminated({ client }: TemporalClient, { openWorkflows }: Manifest) {
  expect(openWorkflows.length).toBeGreaterThan(0);
  for (const { workflowId, runId } of openWorkflows) {
    await expect
      .poll(async () => (await client.workflow.getHandle(workflowId, runId).describe()).status.name)
      .toBe('TERMINATED');
  }
}

test.each(STORE_KINDS)(
  'the first command backs up a %s store before it migrates it, and the backup restores',
  async (store) => {
    const { conductor, manifest } = await createUpgradeHarness(
      store,
      store === 'postgres' ? { CONDUCTOR_SECRET_KEY: POSTGRES_SECRET_KEY } : {},
    );
    const approvals = await conductor.runJsonCommand('approvals');
    await conductor.runJsonCommand('approvals');

    const backupsDirectory = join(conductor.homeDirectory, 'backups');
    const backupNames = readdirSync(backupsDirectory);
    expect(backupNames).toEqual([expect.stringMatching(/^before-upgrade-/)]);
    const backupFile = join(backupsDirectory, backupNames[0]!, 'backup.tar.gz');
    const extractionDirectory = createTempDirectory();
    await extractArchive(backupFile, extractionDirectory);
    expect(await withStoreFile(join(extractionDirectory, BACKUP_STORE_FILE), getSchemaVersion)).toBe(1);
    expect(await getSchemaVersion((await conductor.openContext()).db)).toBe(MIGRATIONS.length);

    expect(await conductor.runCommand('restore', backupFile, '--yes')).toMatchObject({ code: 0 });
    expect(await conductor.runJsonCommand('approvals')).toMatchObject([{ id: approvals[0].id }]);
    expect(await conductor.runJsonCommand('inspect', manifest.pausedTurnId)).toMatchObject({
      status: 'paused',
    });
  },
);

test('a store is left at its version if the backup before an upgrade cannot be written', async () => {
  const { conductor } = await createUpgradeHarness('sqlite');
  writeFileSync(join(conductor.homeDirectory, 'backups'), '');
  expect(await conductor.runCommand('approvals')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('backups'),
  });
  expect(await withStoreFile(join(conductor.homeDirectory, 'conductor.db'), getSchemaVersion)).toBe(1);
});

test('the hub terminates the older workflows, and replay says that their histories are of an older format', async () => {
  const { conductor, manifest } = await createUpgradeHarness('sqlite');
  await conductor.startHub();
  await expectRecordedWorkflowsTerminated(await conductor.connectTemporal(), manifest);

  const { code, stdout } = await conductor.runCommand('replay', manifest.pausedTurnId);
  expect(stdout).toMatch(/^conversation-\S+ +not replayed: it is of an older format \(1; /m);
  expect(code).toBe(0);
});

test.runIf(inject('postgres'))(
  'on a cluster, a worker refuses to run until the hub has replaced the older workflows',
  async () => {
    const port = await findFreePort();
    const { conductor, parcels, manifest } = await createUpgradeHarness('postgres', {
      TEMPORAL_ADDRESS: `127.0.0.1:${port}`,
      CONDUCTOR_SECRET_KEY: POSTGRES_SECRET_KEY,
    });
    // The recorded Temporal database, served by a separate process, stands for the cluster.
    const cluster = await startTemporalServer({
      binary: inject('temporal'),
      databaseFile: join(conductor.homeDirectory, 'engine', 'temporal-1.31.0.db'),
      port,
      uiPort: undefined,
    });
    onTestFinished(() => cluster.kill());

    expect(await conductor.runCommand('worker')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(
        `workflows are of format 1, and this Conductor runs format ${WORKFLOW_FORMAT}`,
      ),
    });

    await conductor.startHub();
    const worker = await startProcess(conductor.env, ['worker']);
    onTestFinished(() => worker.kill());
    await using temporal = await connectTemporal(getEmbeddedAddress(port));
    await expectRecordedWorkflowsTerminated(temporal, manifest);

    const [approval] = await conductor.runJsonCommand('approvals');
    await conductor.runCommand('approve', approval.id);
    await expect
      .poll(async () => (await conductor.runJsonCommand('inspect', manifest.pausedTurnId)).status)
      .toBe('done');
    expect(parcels.acceptedCalls.filter((call) => call === 'parcel_send Lisbon')).toHaveLength(1);
  },
);
