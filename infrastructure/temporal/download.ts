import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { ConductorError } from '../../domain/errors.ts';

const PROGRESS_INTERVAL_BYTES = 10 * 2 ** 20;

/**
 * Downloads the CLI release archive for this platform, verifies its checksum and extracts it into
 * `outputDirectory`.
 */
export async function downloadTemporalRelease(
  baseUrl: string,
  version: string,
  outputDirectory: string,
  onProgress: (line: string) => void,
): Promise<void> {
  const osName = process.platform === 'win32' ? 'windows' : process.platform;
  const archiveName = `temporal_cli_${version}_${osName}_${process.arch === 'x64' ? 'amd64' : process.arch}.tar.gz`;
  onProgress(`Downloading Temporal ${version} (once)...`);
  const checksums = await (await fetchOrThrow(`${baseUrl}/checksums.txt`)).text();

  const chunks: Uint8Array[] = [];
  let byteCount = 0;
  for await (const chunk of (await fetchOrThrow(`${baseUrl}/${archiveName}`)).body ?? []) {
    chunks.push(chunk);
    byteCount += chunk.length;
    if (byteCount % PROGRESS_INTERVAL_BYTES < chunk.length)
      onProgress(`  ${Math.floor(byteCount / 2 ** 20)} MB`);
  }
  const archive = Buffer.concat(chunks);
  if (!checksums.includes(`${createHash('sha256').update(archive).digest('hex')}  ${archiveName}`)) {
    throw new ConductorError('failed', `${archiveName} does not match its checksum`);
  }
  await writeFile(`${outputDirectory}/${archiveName}`, archive);
  await promisify(execFile)('tar', ['-xzf', archiveName], { cwd: outputDirectory });
}

async function fetchOrThrow(url: string): Promise<Response> {
  const response = await fetch(url);
  if (!response.ok) throw new ConductorError('failed', `${url} answered ${response.status}`);
  return response;
}
