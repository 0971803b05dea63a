import { TestWorkflowEnvironment } from '@temporalio/testing';
import type { TestProject } from 'vitest/node';
import { TEMPORAL_DYNAMIC_CONFIG } from '../../infrastructure/temporal/server-settings.ts';

declare module 'vitest' {
  interface ProvidedContext {
    temporalAddress: string;
  }
}

/**
 * Starts one in-memory Temporal server for the run, configured like the embedded one. Runs after
 * `global-setup.ts`.
 */
export default async function setup(project: TestProject) {
  const environment = await TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'existing-path', path: project.getProvidedContext().temporal },
      ip: '127.0.0.1',
      extraArgs: Object.entries(TEMPORAL_DYNAMIC_CONFIG).flatMap(([key, value]) => [
        '--dynamic-config-value',
        `${key}=${JSON.stringify(value)}`,
      ]),
    },
  });
  project.provide('temporalAddress', environment.address);
  return () => environment.teardown();
}
