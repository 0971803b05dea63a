/**
 * Whether `markdown` contains an image or an HTML tag. A renderer may fetch its URL and so exfiltrate data.
 * The URL itself is not matched, because it has too many encodings.
 */
export function hasEmbeddedContent(markdown = ''): boolean {
  return /!\[|<[a-z][a-z\d-]*(?=[\s/>]|$)/i.test(markdown);
}
