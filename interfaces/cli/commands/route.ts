import { createInterface } from 'node:readline';
import { getRouter, type Route } from '../../../domain/routing/router.ts';
import { listCatalogEntries } from '../../../domain/tools/catalog.ts';
import { loadPersonas } from '../../../services/catalog/personas.ts';
import type { Cli } from '../cli.ts';
import { formatTable, type OutputOptions, printToStderr, printToStdout } from '../output.ts';

/** Prints the persona and tools that each message would select for the owner in a new conversation. */
export async function showRouting(
  cli: Cli,
  words: readonly string[],
  options: OutputOptions & { readonly allPlugins?: boolean },
): Promise<void> {
  const context = await cli.getContext();
  const catalog = await cli.host.loadCatalog(context);
  const personas = await loadPersonas(context.config.homeDirectory);
  const { ai, security } = context.config.getSettings();
  for (const message of personas.errors) printToStderr(message);
  if (ai.routing === 'model')
    printToStderr('This is the local choice. In a chat, the routing model adds to it.');
  if (words.length === 0 && process.stdin.isTTY) printToStderr('Type one message a line. Ctrl-D ends.');

  const plugins = options.allPlugins ? catalog.all : catalog.enabled;
  const router = getRouter(plugins, personas.all);
  const permitted = listCatalogEntries(plugins).filter(
    ({ tool }) => security.approvals[tool.name] !== 'refuse',
  );
  for await (const text of words.length > 0 ? [words.join(' ')] : createInterface({ input: process.stdin })) {
    const result = router.route({ text, permittedTools: permitted });
    if (options.json) process.stdout.write(`${JSON.stringify(toRouteJson(result))}\n`);
    else printToStdout(formatRoute(result));
  }
}

function toRouteJson({ persona, selectedTools: activeTools }: Route): object {
  const plugins = new Set(activeTools.map(({ plugin }) => plugin.name));
  return { persona: persona.id, plugins: [...plugins], tools: activeTools.map(({ tool }) => tool.name) };
}

function formatRoute({ persona, selectedTools: activeTools, relevance }: Route): string {
  const rows = [...new Set(activeTools.map(({ plugin }) => plugin))].map((plugin) => {
    const { score = 0, words = [] } = relevance.plugins.get(plugin) ?? {};
    const tools = activeTools.filter((entry) => entry.plugin === plugin).map(({ tool }) => tool.name);
    const matchedWords = [...words].slice(0, 4).join(', ').slice(0, 40);
    return [plugin.name, score.toFixed(1), matchedWords || '(spare place)', tools.join(' ')];
  });
  const heading = `Persona: ${persona.id}${persona.role && ` (${persona.role})`}`;
  return `${heading}\n${formatTable([['Plugin', 'Score', 'Because of', 'Tools'], ...rows])}\n`;
}
