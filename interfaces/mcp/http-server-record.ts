import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory } from '../../infrastructure/files/home-files.ts';

/** Describes a running MCP HTTP server. The file has mode 0600 because it contains `token`. */
export interface HttpServerRecord {
  readonly pid: number;
  readonly port: number;
  readonly token: string;
}

export const LOOPBACK_ADDRESS = '127.0.0.1';

export function isLoopbackUrl(url: string): boolean {
  return URL.canParse(url) && [LOOPBACK_ADDRESS, 'localhost', '[::1]'].includes(new URL(url).hostname);
}

export function getHttpServerRecordPath(homeDirectory: string, port: number): string {
  return join(homeDirectory, `mcp-http-${port}.json`);
}

export async function writeHttpServerRecord(homeDirectory: string, record: HttpServerRecord): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  await writeFileAtomic(getHttpServerRecordPath(homeDirectory, record.port), JSON.stringify(record), {
    mode: 0o600,
  });
}

export function listRunningHttpServers(homeDirectory: string): HttpServerRecord[] {
  return listDirectory(homeDirectory)
    .filter((name) => /^mcp-http-\d+\.json$/.test(name))
    .flatMap((name) => {
      try {
        const record: HttpServerRecord = JSON.parse(readFileSync(join(homeDirectory, name), 'utf8'));
        // Throws if the process is dead: a killed server leaves a stale record, and its port may have been
        // reused.
        process.kill(record.pid, 0);
        return [record];
      } catch {
        return [];
      }
    });
}
