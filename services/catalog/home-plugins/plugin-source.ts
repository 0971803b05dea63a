import type { PluginLoader } from '../../../domain/tools/plugin.ts';
import { getFileFingerprint, listPluginFiles } from '../../../infrastructure/files/home-files.ts';
import type { AppContext } from '../../app-context.ts';
import type { PluginFile } from './plugin-file.ts';

/** Plugin source for the home's `plugins/` directory. A file is reimported only when it changes. */
export function createHomePluginSource(context: AppContext): PluginLoader {
  let filesByVersion = new Map<string, PluginFile>();
  return async () => {
    const files = listPluginFiles(context.config.homeDirectory);
    if (files.length === 0) return { plugins: [], errors: [] };
    const { PluginFile } = await import('./plugin-file.ts');
    filesByVersion = new Map(
      files.map((file) => {
        const version = `${file} ${getFileFingerprint(file)}`;
        return [version, filesByVersion.get(version) ?? new PluginFile(context, file)];
      }),
    );
    return {
      plugins: await Promise.all([...filesByVersion.values()].map((file) => file.loadPlugin())),
      errors: [],
    };
  };
}
