import { lstat, readdir, realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { ConductorError } from '../../domain/errors.ts';
import type { Config } from '../../domain/ports.ts';

const MAX_ENTRIES = 200_000;

export function toAbsolutePath(path: string, base: string): string {
  return resolve(base, path.replace(/^~(?=$|[\\/])/, homedir));
}

function isWithin(path: string, directory: string): boolean {
  return join(path, sep).startsWith(join(directory, sep));
}

/** Resolves every symlink in `path`, whose trailing segments may not exist yet. */
async function resolveSymlinks(path: string): Promise<string> {
  if (!(await lstat(path).catch(() => undefined)))
    return join(await resolveSymlinks(dirname(path)), basename(path));
  return realpath(path).catch(() => {
    throw new ConductorError('invalid', `${path} is a link that leads nowhere.`);
  });
}

export interface PathAllowlist {
  readonly roots: readonly string[];
  /**
   * Returns the real path, or throws if it is not allowed. A relative `path` resolves against the first root.
   */
  authorizePath(path: string): Promise<string>;
  /** Recursively lists the files in an authorized `directory`, without following symlinks. */
  listFiles(directory: string): Promise<string[]>;
}

/** Loads the currently allowed paths. The Conductor home is always excluded. */
export async function loadPathAllowlist(config: Config): Promise<PathAllowlist> {
  const allowedPaths = config
    .getSettings()
    .security.filesystem_access.allowed_paths.filter((path) => path.trim());
  const roots = await Promise.all(
    allowedPaths.map((path) => resolveSymlinks(toAbsolutePath(path, homedir()))),
  );
  const homeDirectory = await realpath(config.homeDirectory);
  const [firstRoot] = roots;
  if (!firstRoot) {
    throw new ConductorError('configuration', 'No folder is allowed.', {
      hint: `Run: conductor config set security.filesystem_access.allowed_paths '["~/Documents"]'`,
    });
  }
  return {
    roots,
    async authorizePath(path) {
      const realPath = await resolveSymlinks(toAbsolutePath(path, firstRoot));
      if (isWithin(realPath, homeDirectory))
        throw new ConductorError('denied', 'The Conductor home is never open to file tools.');
      if (roots.some((root) => isWithin(realPath, root))) return realPath;
      throw new ConductorError('denied', `${path} is outside the allowed folders: ${roots.join(', ')}.`);
    },
    async listFiles(directory) {
      const [directories, files]: [string[], string[]] = [[directory], []];
      for (const current of directories) {
        const entries = await readdir(current, { withFileTypes: true }).catch((error: unknown) => {
          if (current === directory) throw error;
          return [];
        });
        for (const entry of entries) {
          const path = join(current, entry.name);
          if (entry.isFile()) files.push(path);
          else if (entry.isDirectory() && path !== homeDirectory) directories.push(path);
        }
        if (files.length + directories.length > MAX_ENTRIES) {
          throw new ConductorError('invalid', `${directory} holds over ${MAX_ENTRIES} entries.`, {
            hint: 'Name a folder inside it.',
          });
        }
      }
      return files;
    },
  };
}
