import { stemmer } from 'stemmer';
import { STOP_WORDS } from './stop-words.ts';

const MAX_WORD_LENGTH = 40;
const MAX_QUERY_TERMS = 48;

/** Scripts without word spacing, or with attached suffixes. A run of one such script is one token. */
const UNSPACED_SCRIPTS = ['Han', 'Katakana', 'Hiragana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar'];
const SCRIPT_CLASSES = UNSPACED_SCRIPTS.map((script) => `\\p{sc=${script}}`);
const TOKEN_PATTERN = new RegExp(
  `(${SCRIPT_CLASSES.map((script) => `${script}[${script}ー]*`).join('|')})|(?:(?![${SCRIPT_CLASSES.join('')}])[\\p{L}\\p{N}]\\p{M}*)+`,
  'gu',
);

/** Diacritics that users omit when typing. In Indic scripts and kana, a mark changes the word. */
const ACCENT_PATTERN =
  /(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Arabic}\p{sc=Hebrew}])\p{M}+|\u00ad/gu;
const LETTER_REPLACEMENTS: Readonly<Record<string, string>> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ı: 'i',
  ς: 'σ',
};
const SPECIAL_LETTER_PATTERN = new RegExp(`[${Object.keys(LETTER_REPLACEMENTS).join('')}]`, 'g');
const RUSSIAN_SUFFIX_PATTERN =
  /(?<=^[а-я]{3,})(ого|его|ому|ему|[аяыи]ми|[аяыи]х|[аяоеы]м|[ое]в|[аеиоуыьюя]{1,2})$/;

function foldText(text: string): string {
  const unaccented = text.normalize('NFKD').toLowerCase().replace(ACCENT_PATTERN, '').normalize('NFC');
  return unaccented.replace(SPECIAL_LETTER_PATTERN, (letter) => LETTER_REPLACEMENTS[letter] ?? letter);
}

/** Overlapping bigrams match a word at any offset. Han and Hangul also have single-character words. */
function splitIntoNgrams(token: string): string[] {
  const characters = Array.from(token);
  const bigrams = characters.slice(1).map((character, index) => `${characters[index]}${character}`);
  if (/^\p{sc=Han}/u.test(token)) {
    return [
      ...characters,
      ...bigrams.filter((bigram) => !Array.from(bigram).some((character) => STOP_WORDS.has(character))),
    ];
  }
  if (/^\p{sc=Hangul}/u.test(token)) return [token.charAt(0), ...bigrams];
  // A single hiragana character is a particle.
  return bigrams.length > 0 || /^\p{sc=Hiragana}/u.test(token) ? bigrams : characters;
}

function tokenizeText(text: string): string[] {
  return Array.from(foldText(text).matchAll(TOKEN_PATTERN)).flatMap(([token, unspaced]) =>
    unspaced ? splitIntoNgrams(token) : token.slice(0, MAX_WORD_LENGTH).toWellFormed(),
  );
}

function stemWords(words: readonly string[]): string[] {
  const stemWord = (word: string): string =>
    /^[a-z]+$/.test(word) ? stemmer(word) : word.replace(RUSSIAN_SUFFIX_PATTERN, '');
  return [...new Set(words.map(stemWord))];
}

/** Returns every term under which `text` is indexed. */
export function extractIndexTerms(text: string): string[] {
  return stemWords(tokenizeText(text));
}

/** Returns the terms of `text` without stop words. */
export function extractTopicTerms(text: string): string[] {
  return stemWords(tokenizeText(text).filter((word) => !STOP_WORDS.has(word)));
}

/** Stop words are removed unless `query` has no other words, as with the name "Will". */
export function extractQueryTerms(query: string): string[] {
  const terms = extractTopicTerms(query);
  return (terms.length > 0 ? terms : extractIndexTerms(query)).slice(0, MAX_QUERY_TERMS);
}
