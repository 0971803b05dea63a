import type { Server } from 'node:http';
import type { createToolHarness } from '../../../support/tool-harness.ts';

/** A tool harness, and the fake service that its plugin is configured to call. */
interface WriteFixture {
  harness: Awaited<ReturnType<typeof createToolHarness>>;
  fake: { server: Server };
}

interface WriteCase<S> {
  tool: string;
  /** Distinguishes several cases of one tool. */
  variant?: string;
  /** The tool arguments, or a function that prepares the fixture and returns them. */
  input: Record<string, unknown> | ((fixture: S) => object | Promise<object>);
  /** Returns the number of times that the fake has applied the write: 0 before the call. */
  countWrites(fixture: S): number;
  /** The expected call status after the response to the write is lost. */
  expectedStatus: 'done' | 'unknown';
}

export interface WriteCases<S extends WriteFixture = WriteFixture> {
  plugin: string;
  /** Runs inside each test. */
  start(): Promise<S>;
  cases: WriteCase<S>[];
  /** Write tools that send no write to the service, and so have no response to lose. */
  localTools?: string[];
}

/** Types the default export of every `*.cases.ts` in this directory. */
export function defineWriteCases<S extends WriteFixture>(cases: WriteCases<S>) {
  return cases;
}
