import { existsSync } from 'node:fs';
import { lstat, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import type { Config } from '../../domain/ports.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { defineTool } from '../../domain/tools/tool.ts';
import { createSandboxedFunction } from '../sandbox/sandbox.ts';
import { createArchive, planArchive } from './archive.ts';
import type matchPaths from './match-paths.ts';
import { loadPathAllowlist } from './path-allowlist.ts';

const MAX_READ_BYTES = 50 * 2 ** 20;
const PAGE_LENGTH = 20_000;
const ENTRIES_PER_PAGE = 100;

const matchPathsInSandbox = createSandboxedFunction<typeof matchPaths>('./match-paths', import.meta.url);
const pathSchema = z.string().min(1);
const offsetSchema = z.int().min(0).default(0);

async function paginateEntries(paths: string[], offset: number): Promise<object> {
  const end = offset + ENTRIES_PER_PAGE;
  const entries = paths
    .sort()
    .slice(offset, end)
    .map(async (entry) => {
      const stats = await lstat(entry);
      const kind = stats.isDirectory() ? 'folder' : 'link or device';
      return { path: entry, ...(stats.isFile() ? { bytes: stats.size } : { kind }), modified: stats.mtime };
    });
  return {
    total: paths.length,
    entries: await Promise.all(entries),
    nextOffset: end < paths.length ? end : undefined,
  };
}

async function readText(file: string): Promise<string> {
  const stats = await lstat(file);
  if (!stats.isFile())
    throw new ConductorError('invalid', `${file} is not a plain file.`, { hint: 'Try files_list.' });
  if (stats.size > MAX_READ_BYTES)
    throw new ConductorError('invalid', `${file} is larger than ${MAX_READ_BYTES / 2 ** 20} MB.`);
  const { legacyHookDecode } = await import('@exodus/bytes/encoding.js');
  const text = legacyHookDecode(await readFile(file), 'UTF-8');
  if (text.slice(0, 8000).includes('\0')) throw new ConductorError('invalid', `${file} is not text.`);
  return text;
}

export function createFilesPlugin(config: Config): Plugin {
  const authorizePath = async (inputPath: string): Promise<string> =>
    (await loadPathAllowlist(config)).authorizePath(inputPath);

  /** Symlinks and settings can change while approval is pending, which may take days. */
  async function reauthorizePaths(paths: readonly string[]): Promise<void> {
    const allowlist = await loadPathAllowlist(config);
    for (const resolvedPath of paths) {
      if ((await allowlist.authorizePath(resolvedPath)) !== resolvedPath)
        throw new ConductorError('denied', `${resolvedPath} now leads somewhere else.`);
    }
  }

  return {
    name: 'files',
    description: 'Files in the allowed folders of this machine',
    hints: [
      'file',
      'files',
      'folder',
      'directory',
      'path',
      'downloads',
      'desktop',
      'documents folder',
      'log file',
      'old logs',
      'save to a file',
      'find the file',
      'archive',
      'compress',
      'clean up',
      'free up space',
      'archivo',
      'carpeta',
      'fichier',
      'dossier',
      'datei',
      'ordner',
      'arquivo',
      'файл',
      'папка',
      '文件',
      'ファイル',
      'フォルダ',
    ],
    access: 'granted',
    enabledByDefault: false,
    enableSetting: {
      path: 'security.filesystem_access.enabled',
      isEnabled: ({ security }) => security.filesystem_access.enabled,
    },
    local: true,
    tools: [
      defineTool({
        name: 'files_list',
        description: 'List a folder, or with no path the allowed folders.',
        input: z.object({ path: z.string().optional(), offset: offsetSchema }),
        effect: 'read',
        runsAsLocalActivity: true,
        outside: true,
        async run(args) {
          if (!args.path) return { allowedFolders: (await loadPathAllowlist(config)).roots };
          const directory = await authorizePath(args.path);
          return paginateEntries(
            (await readdir(directory)).map((name) => join(directory, name)),
            args.offset,
          );
        },
      }),
      defineTool({
        name: 'files_read',
        description: 'Read a text file. A negative offset counts characters from the end.',
        input: z.object({ path: pathSchema, offset: z.int().default(0) }),
        effect: 'read',
        runsAsLocalActivity: true,
        outside: true,
        async run(args) {
          const text = await readText(await authorizePath(args.path));
          const start = args.offset < 0 ? Math.max(0, text.length + args.offset) : args.offset;
          const end = start + PAGE_LENGTH;
          const page = text.slice(start, end);
          const encodingWarning = page.includes('\uFFFD')
            ? '\n[Some characters are unreadable: the file is not UTF-8.]'
            : '';
          return (
            page +
            encodingWarning +
            (end < text.length ? `\n[${text.length} characters in all; go on from offset ${end}.]` : '')
          );
        },
      }),
      defineTool({
        name: 'files_search',
        description: 'Find files by part of the name, or a glob such as *.log.',
        input: z.object({ pattern: pathSchema.max(500), path: z.string().optional(), offset: offsetSchema }),
        effect: 'read',
        outside: true,
        async run(args, { signal }) {
          const allowlist = await loadPathAllowlist(config);
          const matchedPaths = new Set<string>();
          for (const inputPath of args.path ? [args.path] : allowlist.roots) {
            const directory = await allowlist.authorizePath(inputPath);
            const paths = (await allowlist.listFiles(directory)).map((file) => relative(directory, file));
            for (const match of await matchPathsInSandbox({ pattern: args.pattern, paths }, signal))
              matchedPaths.add(join(directory, match));
          }
          return paginateEntries([...matchedPaths], args.offset);
        },
      }),
      defineTool({
        name: 'files_write',
        description: 'Write a text file. Replacing one needs approval.',
        input: z.object({ path: pathSchema, content: z.string() }),
        effect: 'destroy',
        async prepare({ path: inputPath, content }) {
          const file = await authorizePath(inputPath);
          return { path: file, content, replaces: existsSync(file) };
        },
        getEffect: ({ replaces }) => (replaces ? 'destroy' : 'change'),
        describe: (args) => `${args.replaces ? 'Replace' : 'Create'} ${args.path}`,
        async run(args) {
          await reauthorizePaths([args.path]);
          await mkdir(dirname(args.path), { recursive: true });
          if (args.replaces) await (await import('write-file-atomic')).default(args.path, args.content);
          else await writeFile(args.path, args.content, { flag: 'wx', flush: true });
          return `Wrote ${args.path}.`;
        },
        findExistingResult: async (args) =>
          (await readText(await authorizePath(args.path))) === args.content
            ? `Wrote ${args.path}.`
            : undefined,
      }),
      defineTool({
        name: 'files_archive',
        description: 'Pack files or folders into a new .tar.gz. removeOriginals needs approval.',
        input: z.object({
          paths: z.array(pathSchema).min(1),
          to: pathSchema,
          removeOriginals: z.boolean().default(false),
        }),
        effect: 'destroy',
        timeoutMs: 30 * 60_000,
        prepare: async (input) => planArchive(input, await loadPathAllowlist(config)),
        getEffect: ({ removeOriginals }) => (removeOriginals ? 'destroy' : 'change'),
        describe: ({ paths, to, removeOriginals }) =>
          `Pack ${paths.length} file(s) into ${to}${removeOriginals ? ', then delete the originals' : ''}`,
        async run(plan, { idempotencyKey }) {
          await reauthorizePaths([plan.to, ...plan.paths]);
          return createArchive(plan, idempotencyKey);
        },
      }),
    ],
  };
}
