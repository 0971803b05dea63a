import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { BenchmarkSubject, SubjectStarter } from '../subjects/subject.ts';
import { type BenchmarkFixture, startFixture } from './fixture.ts';

/** Starts a subject with its own fixture, waits for its first reply, runs `callback`, and cleans up. */
export async function withFixture<S extends BenchmarkSubject>(
  title: string,
  startSubject: SubjectStarter<S>,
  callback: (fixture: BenchmarkFixture, subject: S) => Promise<void>,
) {
  const directory = mkdtempSync(join(tmpdir(), 'conductor-bench-'));
  const fixture = await startFixture();
  let subject: S | undefined;
  try {
    subject = await startSubject(fixture, directory);
    await fixture.runTask(subject.createChat());
    await callback(fixture, subject);
  } catch (error) {
    console.error(`${title} failed, and its remaining metrics are omitted:`, error);
    process.exitCode = 1;
  } finally {
    await subject?.stop();
    fixture.close();
    rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  }
}
