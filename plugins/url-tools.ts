import { z } from 'zod';
import { ConductorError, toConductorError } from '../domain/errors.ts';
import { getRedirectUrl, parseWebUrl } from '../domain/http/url.ts';
import type { Plugin } from '../domain/tools/plugin.ts';
import { defineTool, type Tool, type ToolContext } from '../domain/tools/tool.ts';

const MAX_REDIRECTS = 20;

/** A redirect chain. It ends in either `response` or `error`. */
interface RedirectTrace {
  readonly url: string;
  readonly redirects: readonly { url: string; status: number }[];
  readonly response?: Response;
  readonly error?: string;
}

async function probeUrl(url: URL, { publicHttp }: ToolContext): Promise<Response> {
  const headResponse = await publicHttp.fetch(url, { method: 'HEAD', redirect: 'manual' });
  // Many servers reject HEAD for a URL that they serve with GET.
  return headResponse.status < 400 ? headResponse : publicHttp.fetch(url, { redirect: 'manual' });
}

async function followRedirects(address: string, context: ToolContext): Promise<RedirectTrace> {
  const redirects: { url: string; status: number }[] = [];
  let url = parseWebUrl(address);
  try {
    while (redirects.length <= MAX_REDIRECTS) {
      const response = await probeUrl(url, context);
      const nextUrl = getRedirectUrl(response, url);
      if (!nextUrl) return { url: url.href, redirects, response };
      redirects.push({ url: url.href, status: response.status });
      url = nextUrl;
    }
    throw new ConductorError('failed', 'It redirects without end.');
  } catch (error) {
    const conductorError = toConductorError(error);
    if (context.signal.aborted || (conductorError.code === 'denied' && redirects.length === 0))
      throw conductorError;
    // An unreachable site or a broken redirect is a valid result, not a tool failure.
    return { url: url.href, redirects, error: conductorError.messageWithHint };
  }
}

function createTraceTool(
  name: string,
  description: string,
  formatResult: (trace: RedirectTrace, elapsedMs: number) => object,
): Tool {
  return defineTool({
    name,
    description,
    input: z.object({ url: z.string().min(1) }),
    effect: 'read',
    outside: true,
    getTargets: ({ url }) => [url],
    describe: ({ url }) => `Contact ${url}`,
    async run({ url }, context) {
      const startTime = performance.now();
      const trace = await followRedirects(url, context);
      const summary = { finalUrl: trace.url, status: trace.response?.status, error: trace.error };
      return { ...summary, ...formatResult(trace, Math.round(performance.now() - startTime)) };
    },
  });
}

export const urlToolsPlugin: Plugin = {
  name: 'url-tools',
  description: 'Expand short links, and check whether a site is up',
  hints:
    `short link, shortened url, expand url, unshorten, bit.ly, tinyurl, t.co, where does this link go, redirect,
    site down, site up, website reachable, broken link, status code, response time, http headers, response headers,
    security headers, cache-control, enlace acortado, sitio caído, lien raccourci, site en panne, en-têtes, kurzlink,
    webseite erreichbar, link encurtado, fora do ar, короткая ссылка, сайт работает, 短链接, 网站打不开, 短縮URL,
    リダイレクト`.split(/,\s+/),
  access: 'public',
  enabledByDefault: true,
  tools: [
    createTraceTool('url_expand', 'Where a short link leads, with each redirect.', ({ redirects }) => ({
      redirects,
    })),
    createTraceTool(
      'url_status',
      'Whether a URL answers, with its HTTP status and time.',
      ({ response }, elapsedMs) => ({
        ok: response?.ok ?? false,
        elapsedMs,
      }),
    ),
    createTraceTool('url_headers', 'HTTP response headers of a URL, after redirects.', ({ response }) => ({
      headers:
        response &&
        Object.fromEntries([...response.headers.keys()].map((name) => [name, response.headers.get(name)])),
    })),
  ],
};
