export interface Language {
  /** A BCP 47 tag. */
  readonly code: string;
  /** The English name. */
  readonly name: string;
}

const LANGUAGE_ALIASES: Readonly<Record<string, string>> = {
  zh: 'zh-CN',
  chinese: 'zh-CN',
  mandarin: 'zh-CN',
  中文: 'zh-CN',
  'zh-hans': 'zh-CN',
  'simplified chinese': 'zh-CN',
  'zh-hant': 'zh-TW',
  'traditional chinese': 'zh-TW',
  'brazilian portuguese': 'pt-BR',
  bengali: 'bn',
  farsi: 'fa',
  jp: 'ja',
};

let languageIndex: Map<string, string> | undefined;

function normalizeName(name: string): string {
  return name.normalize('NFD').replace(/\p{M}/gu, '').trim().toLowerCase().replaceAll('_', '-');
}

function getLanguageName(code: string, language: string): string | undefined {
  return new Intl.DisplayNames(language, { type: 'language', fallback: 'none' }).of(code);
}

/** Indexes each two-letter code by the code, its English name and its native name. */
function buildLanguageIndex(): Map<string, string> {
  const letters = 'abcdefghijklmnopqrstuvwxyz'.split('');
  const codes = Intl.DisplayNames.supportedLocalesOf(letters.flatMap((a) => letters.map((b) => a + b)));
  return new Map(
    codes.flatMap((code) =>
      [code, getLanguageName(code, 'en'), getLanguageName(code, code)].map((name): [string, string] => [
        normalizeName(name ?? code),
        code,
      ]),
    ),
  );
}

/** Accepts "ja", "pt_BR", "Japanese" or "日本語". */
export function findLanguage(text: string): Language | undefined {
  languageIndex ??= buildLanguageIndex();
  const normalizedName = normalizeName(text);
  const [, base = '', region] = /^([a-z]{2})-([a-z]{2})$/.exec(normalizedName) ?? [];
  const regional = region && languageIndex.has(base) ? `${base}-${region.toUpperCase()}` : undefined;
  const code = Object.hasOwn(LANGUAGE_ALIASES, normalizedName)
    ? LANGUAGE_ALIASES[normalizedName]
    : (languageIndex.get(normalizedName) ?? regional);
  return code ? { code, name: getLanguageName(code, 'en') ?? code } : undefined;
}
