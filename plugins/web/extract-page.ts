import { Readability } from '@mozilla/readability';
import { parseHTML } from 'linkedom';
import TurndownService from 'turndown';

export interface ExtractedPage {
  readonly title?: string;
  readonly text: string;
}

function toMarkdown(html: string): string {
  const turndown = new TurndownService({
    headingStyle: 'atx',
    codeBlockStyle: 'fenced',
    bulletListMarker: '-',
  });
  // Escaping is disabled, because the model copies names and URLs from the output.
  turndown.escape = (text) => text;
  return turndown
    .addRule('image', { filter: 'img', replacement: () => '' })
    .addRule('cell', {
      filter: ['td', 'th'],
      replacement: (text) => `| ${text.trim().replace(/\s+/g, ' ')} `,
    })
    .addRule('row', { filter: 'tr', replacement: (cells) => `\n${cells}|\n` })
    .turndown(html);
}

/** Returns the main content of `html` as Markdown, with absolute links. Runs in the sandbox. */
export default function extractPage({ html, url }: { html: string; url: string }): ExtractedPage {
  // Unlike a browser, linkedom does not create a body element if the page omits its tags.
  const { document } = parseHTML(
    `<html><body>${html.replace(/<\/?(html|head|body|!doctype)(\s[^<>]*)?>/gi, '')}</body></html>`,
  );
  const title = document.querySelector('title')?.textContent.trim();
  const baseUrl = URL.parse(document.querySelector('base')?.getAttribute('href') ?? '', url)?.href;
  for (const hiddenElement of document.querySelectorAll('title, script, style, svg, template, [hidden]'))
    hiddenElement.remove();
  for (const link of document.querySelectorAll('a[href]')) {
    link.setAttribute('href', URL.parse(link.getAttribute('href'), baseUrl)?.href ?? '');
  }
  const article = new Readability(document).parse();
  return { title: title || undefined, text: toMarkdown(article?.content ?? '') };
}
