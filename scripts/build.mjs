// Compiles the source into dist/, and bundles the workflows so that workers do not bundle them at startup.
import { execSync } from 'node:child_process';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { flattenKysely } from './flatten-kysely.mjs';

rmSync('dist', { recursive: true, force: true });
execSync('npx tsc', { stdio: 'inherit' });
chmodSync('dist/workers/conductor.js', 0o755);
flattenKysely();

const { code } = await bundleWorkflowCode({
  workflowsPath: resolve('dist/workflows/index.js'),
  logger: new DefaultLogger('WARN'),
});
writeFileSync('dist/workflows/bundle.js', code);

// Writes the catalog of built-in plugins, so that listing their tools does not import them.
const { writeBuiltInMetadata } = await import('../dist/services/catalog/built-in-catalog.js');
const { openAppContext } = await import('../dist/services/app-context.js');
const { createToolExecutionContext } = await import('../dist/workers/contexts.js');
const homeDirectory = mkdtempSync(join(tmpdir(), 'conductor-build-'));
{
  await using context = await openAppContext({ CONDUCTOR_HOME: homeDirectory });
  writeBuiltInMetadata((await createToolExecutionContext(context).getCatalog()).all);
}
rmSync(homeDirectory, { recursive: true, force: true, maxRetries: 5 });

// The completion marker is written last, so that prepare.mjs rebuilds after an interrupted build.
writeFileSync('dist/.complete', '');
