import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { findFreePort } from '../../../infrastructure/processes/free-port.ts';
import { ensureTemporalBinary } from '../../../infrastructure/temporal/binary.ts';
import { startTemporalServer } from '../../../infrastructure/temporal/server-process.ts';
import { startPostgres } from '../../support/postgres.ts';
import { BOT_TOKEN } from '../harness/bot-api.ts';
import type { BenchmarkFixture } from '../harness/fixture.ts';
import { LOOPS_INSTALLATION } from './install-peers.ts';
import { spawnPeer } from './spawn-peer.ts';
import {
  type BenchmarkSubject,
  createChatFactory,
  createThreeFileTask,
  type SubjectStarter,
} from './subject.ts';

interface Server {
  pid: number;
  kill(): Promise<void>;
}

function startLoop(
  name: string,
  fixture: BenchmarkFixture,
  directory: string,
  server: Server,
  env: NodeJS.ProcessEnv,
): BenchmarkSubject {
  const script = fileURLToPath(new URL(`loops/${name}.mjs`, import.meta.url));
  const fakeUrls = { MODEL_URL: fixture.modelUrl, BOT_URL: `${fixture.telegramUrl}/bot${BOT_TOKEN}` };
  const loop = spawnPeer([process.execPath, script], directory, {
    ...fakeUrls,
    PEERS: LOOPS_INSTALLATION.directory,
    ...env,
  });
  return {
    getPids: () => [loop.pid, server.pid],
    createChat: createChatFactory(),
    threeToolTask: createThreeFileTask(directory, 'read'),
    async stop() {
      await loop.kill();
      await server.kill();
    },
  };
}

/** The dev server with its defaults: in memory, with no flag that affects performance. */
export const startTemporal: SubjectStarter = async (fixture, directory) => {
  const binary = await ensureTemporalBinary(process.env, console.log);
  const port = String(await findFreePort());
  const server = spawnPeer(
    [binary, 'server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', port],
    directory,
    {},
  );
  return startLoop('temporal', fixture, directory, server, { TEMPORAL_ADDRESS: `127.0.0.1:${port}` });
};

/** The same loop on a server with Conductor's flags, which isolates the cost of the Temporal round trips. */
export const startSyncedTemporal: SubjectStarter = async (fixture, directory) => {
  const binary = await ensureTemporalBinary(process.env, console.log);
  const port = await findFreePort();
  const server = await startTemporalServer({
    binary,
    port,
    databaseFile: join(directory, 'temporal.db'),
    uiPort: undefined,
  });
  return startLoop('temporal', fixture, directory, server, { TEMPORAL_ADDRESS: `127.0.0.1:${port}` });
};

export const createPostgresLoopStarter =
  (name: 'dbos' | 'langgraph', threadScope: 'turn' | 'chat' = 'turn'): SubjectStarter =>
  async (fixture, directory) => {
    const postgres = await startPostgres();
    if (!postgres) throw new Error('PostgreSQL was not found.');
    const { url } = postgres;
    async function queryScalar(expression: string) {
      const client = new pg.Client(url);
      await client.connect();
      return (await client.query(`select ${expression} as value`).finally(() => client.end())).rows[0].value;
    }
    const pidFile = join(await queryScalar("current_setting('data_directory')"), 'postmaster.pid');
    const server = { pid: Number.parseInt(readFileSync(pidFile, 'utf8'), 10), kill: () => postgres.stop() };
    return {
      ...startLoop(name, fixture, directory, server, { DATABASE_URL: url, THREAD_SCOPE: threadScope }),
      getStoredBytes: async () => Number(await queryScalar('pg_database_size(current_database())')),
    };
  };
