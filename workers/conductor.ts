#!/usr/bin/env node
import { fileURLToPath } from 'node:url';
import { exitIfNodeUnsupported } from '../infrastructure/node-version.ts';

exitIfNodeUnsupported();
// A static import would be parsed before the check runs, and an older Node would report a syntax error.
const { runCli } = await import('../interfaces/cli/program.ts');

// Modules are imported lazily to keep CLI startup fast.
await runCli({
  executable: fileURLToPath(import.meta.url),
  runHub: async (context, lifecycle) => (await import('./hub.ts')).runHub(context, lifecycle),
  runWorker: async (context, lifecycle) =>
    (await import('./standalone-worker.ts')).runStandaloneWorker(context, lifecycle),
  loadCatalog: async (context) =>
    (await import('./contexts.ts')).createToolExecutionContext(context).getCatalog(),
  createToolExecutionContext: async (context) =>
    (await import('./contexts.ts')).createToolExecutionContext(context, { discoverTools: true }),
  replayWorkflows: async (temporal, executions) =>
    (await import('./replay.ts')).replayWorkflows(temporal, executions),
  getModelInspector: async (context) =>
    (await import('../services/models/model-inspector.ts')).createModelInspector(context),
  getModelSummary: async (context) =>
    (await import('../services/models/configured-models.ts')).describePrimaryModel(context),
});
