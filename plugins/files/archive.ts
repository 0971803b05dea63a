import { existsSync } from 'node:fs';
import { link, lstat, mkdir, open, rm } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { ConductorError } from '../../domain/errors.ts';
import type { PathAllowlist } from './path-allowlist.ts';

const MAX_FILES = 5000;

export interface ArchivePlan {
  readonly paths: readonly string[];
  readonly to: string;
  readonly removeOriginals: boolean;
}

/** Expands directories to files, so that the approved set cannot grow while approval is pending. */
export async function planArchive(input: ArchivePlan, allowlist: PathAllowlist): Promise<ArchivePlan> {
  const to = await allowlist.authorizePath(
    /\.(tar\.gz|tgz)$/.test(input.to) ? input.to : `${input.to}.tar.gz`,
  );
  if (existsSync(to))
    throw new ConductorError('invalid', `${to} exists already.`, { hint: 'Choose another name.' });
  const files = new Set<string>();
  for (const inputPath of input.paths) {
    const path = await allowlist.authorizePath(inputPath);
    for (const file of (await lstat(path)).isFile() ? [path] : await allowlist.listFiles(path))
      files.add(file);
  }
  if (files.size === 0 || files.size > MAX_FILES) {
    throw new ConductorError('invalid', `That is ${files.size} files; an archive takes 1 to ${MAX_FILES}.`);
  }
  return { ...input, paths: [...files], to };
}

async function getFileFingerprint(path: string): Promise<string> {
  const { ino, size, mtimeMs } = await lstat(path);
  return `${ino} ${size} ${mtimeMs}`;
}

/** Removes an original only after the archive is synced to disk, and only if its fingerprint is unchanged. */
export async function createArchive(
  { paths, to, removeOriginals }: ArchivePlan,
  uid: string,
): Promise<object> {
  const tar = await import('tar');
  const fingerprints = await Promise.all(paths.map(getFileFingerprint));
  let cwd = dirname(paths[0] ?? to);
  while (!paths.every((path) => path.startsWith(join(cwd, sep))) && cwd !== dirname(cwd)) cwd = dirname(cwd);
  const tempPath = `${to}.${uid}.part`;
  await mkdir(dirname(to), { recursive: true });
  try {
    // Without the ./, tar reads a name that starts with @ as another archive to copy from.
    const entryNames = paths.map((path) => `./${relative(cwd, path)}`);
    await tar.create({ file: tempPath, cwd, gzip: true, strict: true, mode: 0o600 }, entryNames);
    const handle = await open(tempPath, 'r+');
    await handle.sync().finally(() => handle.close());
    await link(tempPath, to);
  } finally {
    await rm(tempPath, { force: true });
  }
  const retainedPaths: string[] = [];
  for (const [index, path] of removeOriginals ? paths.entries() : []) {
    try {
      if ((await getFileFingerprint(path)) === fingerprints[index]) await rm(path);
      else retainedPaths.push(path);
    } catch {
      retainedPaths.push(path);
    }
  }
  const removedCount = removeOriginals ? paths.length - retainedPaths.length : 0;
  return {
    archive: to,
    bytes: (await lstat(to)).size,
    files: paths.length,
    removed: removedCount,
    changedOrNotRemovable: retainedPaths,
  };
}
