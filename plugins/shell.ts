import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import type { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { ConductorError } from '../domain/errors.ts';
import type { Plugin } from '../domain/tools/plugin.ts';
import { defineTool } from '../domain/tools/tool.ts';
import { toAbsolutePath } from './files/path-allowlist.ts';

const MAX_TIMEOUT_SECONDS = 600;
const HEAD_TAIL_LENGTH = 10_000;
/** An allowlist, because a denylist could not cover every secret. */
const ENV_ALLOWLIST = /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_(ALL|CTYPE)|TZ|TMPDIR)$/;

/** Retains the first and last `HEAD_TAIL_LENGTH` characters of `stream`. */
function captureOutput(stream: Readable): () => string {
  let [head, tail, totalLength] = ['', '', 0];
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    const headCapacity = HEAD_TAIL_LENGTH - head.length;
    head += chunk.slice(0, headCapacity);
    tail = (tail + chunk.slice(headCapacity)).slice(-HEAD_TAIL_LENGTH);
    totalLength += chunk.length;
  });
  return () => {
    const omittedLength = totalLength - head.length - tail.length;
    return head + (omittedLength > 0 ? `\n[${omittedLength} characters left out]\n` : '') + tail;
  };
}

async function runCommand(args: { command: string; cwd: string; timeoutSeconds: number }): Promise<object> {
  const child = spawn(args.command, {
    shell: true,
    cwd: args.cwd,
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => ENV_ALLOWLIST.test(name))),
    stdio: ['ignore', 'pipe', 'pipe'],
    // Creates a process group, so that the command's children can be killed with it.
    detached: true,
  });
  const [getStdout, getStderr] = [captureOutput(child.stdout), captureOutput(child.stderr)];
  const closed = new Promise((resolve) => child.on('close', resolve));
  let timedOut = false;
  function killProcessGroup(): void {
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      child.kill('SIGKILL');
    }
  }
  const timer = setTimeout(() => {
    timedOut = true;
    killProcessGroup();
  }, args.timeoutSeconds * 1000);
  await once(child, 'exit').finally(() => clearTimeout(timer));
  killProcessGroup();
  // A daemon that left the process group may keep the pipes open indefinitely.
  await Promise.race([closed, delay(1000, undefined, { ref: false })]);
  child.stdout.destroy();
  child.stderr.destroy();
  const stopReason = timedOut ? `Killed after ${args.timeoutSeconds} s.` : (child.signalCode ?? undefined);
  return { exitCode: child.exitCode, stopped: stopReason, stdout: getStdout(), stderr: getStderr() };
}

export const shellPlugin: Plugin = {
  name: 'shell',
  description: 'Shell commands on this machine',
  hints: [
    'shell',
    'terminal',
    'command',
    'run',
    'execute',
    'bash',
    'script',
    'git status',
    'git pull',
    'npm',
    'docker',
    'make',
    'systemctl',
    'restart the service',
    'ejecuta',
    'comando',
    'exécute',
    'commande',
    'befehl',
    'ausführen',
    'выполни',
    'команда',
    '命令',
    '执行',
    'コマンド',
    '実行',
  ],
  access: 'owner',
  enabledByDefault: false,
  enableSetting: { path: 'security.system_commands', isEnabled: ({ security }) => security.system_commands },
  local: true,
  alwaysRequiresApproval: true,
  tools: [
    defineTool({
      name: 'shell_run',
      description: 'Run a command with sh, once approved. It has no input, and background jobs end with it.',
      input: z.object({
        command: z.string().min(1).max(10_000),
        cwd: z.string().optional(),
        timeoutSeconds: z.int().min(1).max(MAX_TIMEOUT_SECONDS).default(60),
      }),
      effect: 'execute',
      outside: true,
      timeoutMs: (MAX_TIMEOUT_SECONDS + 10) * 1000,
      prepare(input) {
        const cwd = toAbsolutePath(input.cwd ?? '.', homedir());
        if (statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return { ...input, cwd };
        throw new ConductorError('not-found', `There is no folder ${cwd}.`);
      },
      describe: ({ command, cwd }) => `Run in ${cwd}: ${command}`,
      run: runCommand,
    }),
  ],
};
