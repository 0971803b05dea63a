import { ConductorError } from '../../domain/errors.ts';
import { parseWebUrl } from '../../domain/http/url.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';
import { createSandboxedFunction } from '../sandbox/sandbox.ts';
import type { ExtractedPage, default as extractPage } from './extract-page.ts';

const MAX_HTML_BYTES = 5 * 2 ** 20;
const PARSE_TIMEOUT_MS = 15_000;
const TEXT_CONTENT_TYPES = /^text\/|[/+](json|xml|javascript|yaml)\b/i;

const extractPageInSandbox = createSandboxedFunction<typeof extractPage>(
  './extract-page',
  import.meta.url,
  PARSE_TIMEOUT_MS,
);

/** Fetches `address`, and returns its text and the final URL after redirects. */
export async function readPage(
  address: string,
  { publicHttp, signal }: PluginContext,
): Promise<ExtractedPage & { url: string }> {
  const response = await publicHttp.request(parseWebUrl(address).href, {
    headers: { accept: 'text/html, text/*;q=0.9, */*;q=0.5' },
  });
  const { url } = response;
  const contentType = response.headers.get('content-type') ?? 'text/html';
  if (!TEXT_CONTENT_TYPES.test(contentType)) {
    throw new ConductorError(
      'invalid',
      `That address holds ${contentType}, and only pages and text can be read.`,
      {
        hint: 'Look for a web page with the same content.',
      },
    );
  }
  const bytes = Buffer.from(await response.arrayBuffer());
  const isHtml = /html/i.test(contentType);
  if (isHtml && bytes.length > MAX_HTML_BYTES)
    throw new ConductorError('invalid', `The page is over ${MAX_HTML_BYTES / 2 ** 20} MB.`);

  const { decodeBuffer } = await import('encoding-sniffer');
  const transportLayerEncodingLabel = /charset="?([\w-]+)/i.exec(contentType)?.[1];
  const text = decodeBuffer(bytes, { transportLayerEncodingLabel, defaultEncoding: 'utf-8' });
  if (!isHtml) return { url, text };
  const page = await extractPageInSandbox({ html: text, url }, signal);
  if (page.text) return { url, ...page };
  throw new ConductorError('failed', 'The page has no text. It may need JavaScript, which is not run.', {
    hint: 'Try web_search for another source.',
  });
}
