import type { TestProject } from 'vitest/node';
import { ensureTemporalBinary } from '../../infrastructure/temporal/binary.ts';
import { startPostgres } from './postgres.ts';

declare module 'vitest' {
  interface ProvidedContext {
    temporal: string;
    postgres: string | undefined;
  }
}

export default async function setup(project: TestProject) {
  project.provide('temporal', await ensureTemporalBinary(process.env, console.error));
  const postgres = await startPostgres();
  if (!postgres) {
    const message = 'PostgreSQL was not found, and neither was micromamba to install it.';
    if (process.env.CI) throw new Error(message);
    console.warn(`${message} The store is tested on SQLite only.`);
  }
  project.provide('postgres', postgres?.url);
  return () => postgres?.stop();
}
