import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

/** Runs the `conductor` command of the checkout in `buildDirectory`, with `variables` in its environment. */
export function createBuildCli(buildDirectory: string, variables: Record<string, string>) {
  const executable = join(buildDirectory, 'dist', 'workers', 'conductor.js');
  const { PATH, HOME, XDG_CACHE_HOME, CONDUCTOR_TEMPORAL_BIN } = process.env;
  const env = { PATH, HOME, XDG_CACHE_HOME, CONDUCTOR_TEMPORAL_BIN, ...variables } as Record<string, string>;
  const options = { env, cwd: buildDirectory };

  /** Returns standard output. Rejects if the exit code is not 0. */
  async function runCommand(...args: string[]) {
    return (await promisify(execFile)(process.execPath, [executable, ...args], options)).stdout;
  }

  async function startHub() {
    const child = spawn(process.execPath, [executable, 'start'], {
      ...options,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const exited = once(child, 'exit');
    await new Promise<void>((resolve, reject) => {
      child.stdout.on('data', (chunk) => String(chunk).includes('ready') && resolve());
      void exited.then(([code]) => reject(new Error(`The hub exited with code ${code} during startup.`)));
    });
    return {
      async [Symbol.asyncDispose]() {
        child.kill('SIGTERM');
        await exited;
      },
    };
  }

  async function connectMcpClient() {
    const client = new Client({ name: 'recorder', version: '1.0.0' });
    const args = [executable, 'mcp', 'start'];
    await client.connect(new StdioClientTransport({ command: process.execPath, args, ...options }));
    return client;
  }

  return {
    runCommand,
    runJsonCommand: async (...args: string[]) => JSON.parse(await runCommand(...args, '--json')),
    startHub,
    connectMcpClient,
  };
}
