import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Chat } from '../harness/bot-api.ts';
import type { BenchmarkFixture, Task } from '../harness/fixture.ts';

export const FIRST_USER_ID = 2000;
export const CONTEXT_TOKENS = 200_000;

/** A running Telegram bot that is being measured. */
export interface BenchmarkSubject {
  /** Returns the root pids. Usage includes their descendants. */
  getPids(): number[];
  /** Returns a new chat with no history. */
  createChat(): Chat;
  /** Four model calls, with a read of a small file between consecutive calls. */
  threeToolTask: Task;
  /** Sends SIGKILL, then restarts the subject. */
  killAndRestart?(): Promise<void>;
  getStoredBytes?(): Promise<number>;
  stop(): Promise<void>;
}

/** Starts a subject that writes only under `directory`, which is removed afterwards. */
export type SubjectStarter<S = BenchmarkSubject> = (
  fixture: BenchmarkFixture,
  directory: string,
) => Promise<S>;

export function createThreeFileTask(directory: string, tool: string): Task {
  const calls = ['monday', 'tuesday', 'friday'].map((day) => {
    const path = join(directory, `${day}.txt`);
    writeFileSync(path, `On ${day}, water the ferns.`);
    return { name: tool, input: { path } };
  });
  return { text: 'Read my files for Monday, Tuesday and Friday', calls, resultPattern: /water the ferns/ };
}

/**
 * Returns a function that creates a chat for a new user. The first 20 ids are reserved for the throughput
 * measure.
 */
export function createChatFactory() {
  let user = FIRST_USER_ID + 20;
  return () => ({ user: user++ });
}
