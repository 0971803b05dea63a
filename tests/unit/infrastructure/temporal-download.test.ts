import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { downloadTemporalRelease } from '../../../infrastructure/temporal/download.ts';
import { createTempDirectory } from '../../support/temp-context.ts';
import { startTestServer } from '../../support/test-server.ts';

async function startDownload(hasWrongChecksum: boolean) {
  const [source, target] = [createTempDirectory(), createTempDirectory()];
  writeFileSync(join(source, 'temporal'), 'the binary');
  const archive = execFileSync('tar', ['-czf', '-', 'temporal'], { cwd: source });
  const checksum = createHash('sha256')
    .update(hasWrongChecksum ? 'other' : archive)
    .digest('hex');
  const checksumLines = ['linux', 'darwin'].flatMap((system) =>
    ['amd64', 'arm64'].map((cpu) => `${checksum}  temporal_cli_9.9.9_${system}_${cpu}.tar.gz`),
  );
  const { url } = await startTestServer(({ path }) => ({
    body: path === '/checksums.txt' ? checksumLines.join('\n') : archive,
  }));
  return {
    completion: downloadTemporalRelease(url, '9.9.9', target, () => {}),
    binaryPath: join(target, 'temporal'),
  };
}

test('a release is extracted only if it matches its checksum', async () => {
  const valid = await startDownload(false);
  await valid.completion;
  expect(readFileSync(valid.binaryPath, 'utf8')).toBe('the binary');
  const invalid = await startDownload(true);
  await expect(invalid.completion).rejects.toThrow('checksum');
  expect(existsSync(invalid.binaryPath)).toBe(false);
});
