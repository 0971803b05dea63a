import { z } from 'zod';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import { buildUrl } from '../../domain/http/http-client.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';

const SNIPPET_LENGTH = 600;

interface SearchResult {
  readonly title: string;
  readonly url: string;
  readonly snippet: string;
}

type SearchEngine = (
  query: string,
  limit: number,
  context: PluginContext,
) => Promise<readonly SearchResult[]>;

const textSchema = z
  .string()
  .nullish()
  .transform((value) => value ?? '');
const resultsSchema = z.array(
  z
    .object({ title: textSchema, url: z.string(), content: textSchema, description: textSchema })
    .transform(({ title, url, content, description }) => ({ title, url, snippet: content || description })),
);

const searchTavily: SearchEngine = async (query, limit, context) => {
  const apiKey = await context.getOptionalSetting('tavilyKey');
  try {
    const response = await context.http.json(
      buildUrl`${await context.getSetting('tavilyUrl')}/search`,
      z.object({ results: resultsSchema }),
      {
        json: { query, max_results: limit },
        headers: apiKey ? { authorization: `Bearer ${apiKey}` } : { 'x-tavily-access-mode': 'keyless' },
      },
    );
    return response.results;
  } catch (error) {
    const { code, message } = toConductorError(error);
    if (apiKey || code === 'connection-failed' || code === 'outcome-unknown') throw error;
    throw new ConductorError('configuration', `Tavily's shared keyless search refused: ${message}`, {
      hint: 'Set CONDUCTOR_WEB_TAVILY_KEY (free at tavily.com), CONDUCTOR_WEB_BRAVE_KEY or CONDUCTOR_WEB_SEARXNG_URL.',
    });
  }
};

const searchBrave: SearchEngine = async (q, count, context) => {
  const response = await context.http.json(
    buildUrl`${await context.getSetting('braveUrl')}/res/v1/web/search`,
    z.object({ web: z.object({ results: resultsSchema }).optional() }),
    {
      query: { q, count, text_decorations: false },
      headers: { accept: 'application/json', 'x-subscription-token': await context.getSetting('braveKey') },
    },
  );
  return response.web?.results ?? [];
};

const searchSearxng: SearchEngine = async (q, _, context) => {
  const response = await context.http
    .json(
      buildUrl`${await context.getSetting('searxngUrl')}/search`,
      z.object({ results: resultsSchema, unresponsive_engines: z.array(z.array(z.string())).default([]) }),
      { query: { q, format: 'json' } },
    )
    .catch((error: unknown) => {
      if (toConductorError(error).code !== 'denied') throw error;
      throw new ConductorError('configuration', 'This SearXNG does not answer in JSON.', {
        hint: 'Add json to search.formats in its settings.yml.',
      });
    });
  const failedEngines = response.unresponsive_engines.map((failure) => failure.join(': '));
  if (response.results.length > 0 || failedEngines.length === 0) return response.results;
  throw new ConductorError(
    'failed',
    `SearXNG found nothing, and some of its engines are down (${failedEngines.join('; ')}).`,
  );
};

/** Searches with the first configured engine: SearXNG, Brave, then Tavily. */
export async function searchWeb(
  query: string,
  limit: number,
  context: PluginContext,
): Promise<SearchResult[]> {
  const hostedEngine = (await context.getOptionalSetting('braveKey')) ? searchBrave : searchTavily;
  const engine = (await context.getOptionalSetting('searxngUrl')) ? searchSearxng : hostedEngine;
  const results = await engine(query, limit, context);
  return results
    .slice(0, limit)
    .map((result) => ({ ...result, snippet: result.snippet.slice(0, SNIPPET_LENGTH) }));
}
