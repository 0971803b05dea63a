import { ConductorError, toConductorError } from '../../domain/errors.ts';

const MAX_DEPTH = 200;
const MAX_OUTPUT_LENGTH = 2_000_000;
const TOKEN_PATTERN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:]+/g;

/**
 * Reformats at token level, because parsing would round long numbers, reorder keys and drop duplicate keys.
 */
export function formatJson(json: string, minify: boolean): string {
  try {
    JSON.parse(json.trim());
  } catch (error) {
    throw new ConductorError('invalid', `That is not valid JSON: ${toConductorError(error).message}.`);
  }
  let depth = 0;
  let text = '';
  const formatLineBreak = (): string => (minify ? '' : `\n${'  '.repeat(depth)}`);
  for (const [token] of json.matchAll(TOKEN_PATTERN)) {
    if (token === '{' || token === '[') depth++;
    if (token === '}' || token === ']') depth--;
    if (depth > MAX_DEPTH || text.length > MAX_OUTPUT_LENGTH) {
      throw new ConductorError(
        'invalid',
        `The limits are ${MAX_DEPTH} levels and ${MAX_OUTPUT_LENGTH} characters of output.`,
      );
    }
    if (/^[{[,]$/.test(token)) text += token + formatLineBreak();
    else if (/^[}\]]$/.test(token)) text += formatLineBreak() + token;
    else if (token === ':') text += minify ? ':' : ': ';
    else text += token.startsWith('"') ? token : token.replace(/\s/g, '');
  }
  return text;
}
