import { ConductorError } from '../../domain/errors.ts';

const NUMBER_PATTERN = String.raw`\d+(?:\.\d+)?`;
const SUPERSCRIPTS = /[⁻⁰¹²³⁴-⁹]+/g;
const FRACTIONS = /(?:(\d+) ?)?([¼-¾⅐-⅞])/g;

const REPLACEMENTS: readonly (readonly [RegExp, string])[] = [
  [/^\s*=|[=?\s]+$|[$€£¥₹]/g, ''],
  [/[−–—]|\bminus\b/gi, '-'],
  [/\bplus\b/gi, '+'],
  [/\*\*|\bto the power of\b/gi, '^'],
  [/[×·⋅∗]|\btimes\b|\bmultiplied by\b/gi, '*'],
  // 0x10 is hexadecimal.
  [/(?<=[\d)%]\s*)(?<!(?:^|[^\d.])0)x(?=\s*[\d(.-])/gi, '*'],
  [/[÷⁄]|\bdivided by\b/gi, '/'],
  [/\bsquared\b/gi, '^2'],
  [/π/g, ' pi '],
  [/°(?![CF])/g, ' deg '],
  [/°/g, ' deg'],
  [new RegExp(String.raw`√\s*(${NUMBER_PATTERN})`, 'g'), ' sqrt($1)'],
  [/√/g, ' sqrt'],
  [/\s*per ?cent\b/gi, '%'],
  [new RegExp(String.raw`(${NUMBER_PATTERN})\s*%\s*off(?:\s+of)?\b`, 'gi'), '(1-$1/100)*'],
  [new RegExp(String.raw`(${NUMBER_PATTERN})\s*%\s*of\b`, 'gi'), '($1/100)*'],
];

/** Rewrites informal arithmetic into the syntax that the evaluators parse. */
export function normalizeExpression(input: string): string {
  const normalized = input
    .replace(SUPERSCRIPTS, (power) => `^(${power.normalize('NFKC')})`)
    .replace(FRACTIONS, (_, whole = '0', part: string) => `(${whole}+${part.normalize('NFKC')})`)
    .normalize('NFKC');
  return REPLACEMENTS.reduce(
    (text, [from, to]) => text.replace(from, to),
    removeDigitGrouping(normalized),
  ).trim();
}

/** In an argument list or an array a comma separates items; elsewhere it is part of a number. */
function removeDigitGrouping(text: string): string {
  const isListStack: boolean[] = [];
  const tokenPattern = /([a-z]\w*\s*)?\(|[[\])]|\d+(?:[.,]\d+|[ '’_]\d{3}(?!\d))*/gi;
  return text.replace(tokenPattern, (token: string, name: string | undefined) => {
    if (token === ')' || token === ']') isListStack.pop();
    else if (!/^\d/.test(token)) isListStack.push(token === '[' || takesArgumentList(name?.trim()));
    else return isListStack.at(-1) ? normalizeListToken(token, text) : normalizeNumber(token);
    return token;
  });
}

function takesArgumentList(name: string | undefined): boolean {
  return name !== undefined && !/^(sqrt|abs|exp|ln|log10|log2|of|off|x|times|plus|minus|by|mod)$/i.test(name);
}

function normalizeListToken(token: string, text: string): string {
  // If items are separated by a comma and a space, commas without a space are thousands separators.
  const isGrouped = /^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(token);
  if (isGrouped && /,\s/.test(text)) return normalizeNumber(token);
  if (!/,0\d\d(?!\d)/.test(token) && !(isGrouped && /^\d\d?,[^,]*$/.test(token))) return token;
  throw new ConductorError('invalid', `"${token}" could be one number or several.`, {
    hint: 'Put a space after each comma that parts items, or leave out thousands separators.',
  });
}

/** Accepts 1,234.5, 1.234,5, 1 234,5, 1'234.5 and 12,34,567. 1,234 is an integer and 1.234 is a decimal. */
function normalizeNumber(input: string): string {
  const token = input.replace(/[ '’_]/g, '');
  const hasSeparators = token !== input;
  if (/^\d+(\.\d+)?$/.test(token)) return token;
  if (!hasSeparators && /^[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?$/.test(token))
    return token.replaceAll(',', '');
  if (/^(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?$/.test(token)) return token.replaceAll('.', '').replace(',', '.');
  throw new ConductorError('invalid', `"${input}" is not a number.`, { hint: 'Write it like 1234.5.' });
}
