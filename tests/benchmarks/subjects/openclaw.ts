import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BOT_TOKEN } from '../harness/bot-api.ts';
import type { BenchmarkFixture } from '../harness/fixture.ts';
import { hasOnlyLoopback } from '../harness/network-namespace.ts';
import { createRange } from '../harness/timing.ts';
import { OPENCLAW_INSTALLATION } from './install-peers.ts';
import { spawnPeer } from './spawn-peer.ts';
import {
  CONTEXT_TOKENS,
  createChatFactory,
  createThreeFileTask,
  FIRST_USER_ID,
  type SubjectStarter,
} from './subject.ts';

function createOpenClawConfig({ modelUrl, telegramUrl }: BenchmarkFixture) {
  const model = { id: 'test-model', name: 'test-model', contextWindow: CONTEXT_TOKENS, maxTokens: 8192 };
  const allowFrom = createRange(100).map((index) => String(FIRST_USER_ID + index));
  return {
    gateway: { mode: 'local', auth: { mode: 'token', token: randomUUID() } },
    update: { checkOnStart: false },
    telemetry: { enabled: false },
    discovery: { mdns: { mode: 'off' } },
    models: {
      catalogRefresh: { enabled: false },
      providers: { mock: { baseUrl: modelUrl, apiKey: 'none', api: 'openai-completions', models: [model] } },
    },
    agents: { defaults: { model: { primary: 'mock/test-model' } } },
    channels: {
      telegram: {
        enabled: true,
        botToken: BOT_TOKEN,
        apiRoot: telegramUrl,
        dmPolicy: 'allowlist',
        allowFrom,
      },
    },
    session: { dmScope: 'per-channel-peer' },
  };
}

export const startOpenClaw: SubjectStarter = async (fixture, directory) => {
  if (!hasOnlyLoopback())
    throw new Error(
      'OpenClaw binds to non-loopback interfaces, so it requires a loopback-only network namespace.',
    );
  const workspace = join(directory, '.openclaw', 'workspace');
  mkdirSync(workspace, { recursive: true });
  writeFileSync(join(directory, '.openclaw', 'openclaw.json'), JSON.stringify(createOpenClawConfig(fixture)));
  const offlineEnv = { DO_NOT_TRACK: '1', OPENCLAW_NO_AUTO_UPDATE: '1', OPENCLAW_DISABLE_BONJOUR: '1' };
  const command = [
    join(OPENCLAW_INSTALLATION.directory, 'node_modules', '.bin', 'openclaw'),
    'gateway',
    'run',
  ];
  const startGateway = () =>
    spawnPeer(command, directory, { ...offlineEnv, PATH: OPENCLAW_INSTALLATION.path, TMPDIR: directory });
  let gateway = startGateway();
  return {
    getPids: () => [gateway.pid],
    createChat: createChatFactory(),
    threeToolTask: createThreeFileTask(workspace, 'read'),
    async killAndRestart() {
      await gateway.kill();
      gateway = startGateway();
    },
    stop: () => gateway.kill(),
  };
};
