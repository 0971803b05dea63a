import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { defineTool } from '../../domain/tools/tool.ts';
import { readPage } from './read-page.ts';
import { searchWeb } from './search.ts';

const PAGE_LENGTH = 15_000;

export const webPlugin: Plugin = {
  name: 'web',
  description: 'Search the web and read pages',
  hints:
    `search the web, search online, look up, google, find out, research, latest, news, headlines, who won, reviews,
    opening hours, release date, fact check, sources, wikipedia, article, blog post, web page, website, read this link,
    summarize this page, https, www, buscar en internet, noticias, cherche sur internet, actualités, im internet suchen,
    nachrichten, pesquisar, notícias, найди в интернете, новости, статья, 搜索, 新闻, 网页, 検索, 調べて, ニュース`.split(
      /,\s+/,
    ),
  access: 'public',
  enabledByDefault: true,
  settings: {
    tavilyUrl: { label: 'Tavily address', default: 'https://api.tavily.com' },
    tavilyKey: { label: 'Tavily key', secret: true },
    braveUrl: { label: 'Brave Search address', default: 'https://api.search.brave.com' },
    braveKey: { label: 'Brave Search key', secret: true },
    searxngUrl: { label: 'Address of a SearXNG instance' },
  },
  tools: [
    defineTool({
      name: 'web_search',
      description: 'Search the web. Gives titles, URLs and snippets.',
      input: z.object({ query: z.string().trim().min(1).max(400), limit: z.int().min(1).max(20).default(5) }),
      effect: 'read',
      outside: true,
      async run({ query, limit }, context) {
        const results = await searchWeb(query, limit, context);
        return results.length > 0 ? results : 'Nothing was found. Try fewer or other words.';
      },
    }),
    defineTool({
      name: 'web_read',
      description: 'Read a web page as text. For more of it, pass nextOffset as offset.',
      input: z.object({ url: z.string().min(1), offset: z.int().min(0).default(0) }),
      effect: 'read',
      outside: true,
      getTargets: ({ url }) => [url],
      describe: ({ url }) => `Fetch ${url}`,
      async run({ url, offset }, context) {
        const { text, ...page } = await readPage(url, context);
        if (offset > text.length)
          throw new ConductorError('invalid', `The page has only ${text.length} characters.`);
        const end = offset + PAGE_LENGTH;
        return {
          ...page,
          ...(end < text.length && { length: text.length, nextOffset: end }),
          text: text.slice(offset, end),
        };
      },
    }),
  ],
};
