import { extractIndexTerms, extractTopicTerms } from '../text/search-terms.ts';

/** A term in a message: its source word, the confidence of the match (0 to 1) and its word positions. */
export interface TermMention {
  readonly word: string;
  readonly strength: number;
  readonly positions: readonly number[];
}

export type TermMentions = ReadonlyMap<string, TermMention>;

export interface PhraseMatch<T> extends Pick<TermMention, 'word' | 'strength'> {
  readonly value: T;
}

const STOP_WORD_PREFIX = '~';
/** Words that refer to earlier messages. Search indexes them, but routing treats them as stop words. */
const REFERENCE_WORDS = new Set('other others another else same both instead no not more'.split(' '));

export function splitWords(text: string): string[] {
  return text.split(/[\s'’-]+/);
}

/**
 * Returns the terms of `word`. Stop words are kept for phrase matching but prefixed, because "one" has the
 * same stem as "on".
 */
export function extractRoutingTerms(word: string): string[] {
  const topicalTerms = REFERENCE_WORDS.has(word.toLowerCase().replace(/\p{P}+$/u, ''))
    ? []
    : extractTopicTerms(word);
  return topicalTerms.length > 0
    ? topicalTerms
    : extractIndexTerms(word).map((term) => STOP_WORD_PREFIX + term);
}

/** An index of words and phrases. Lookup time depends on the message length, not on the index size. */
export class PhraseIndex<T> {
  readonly #entriesByAnchor = new Map<string, Map<string, { readonly terms: string[]; readonly value: T }>>();
  readonly #createValue: () => T;

  constructor(createValue: () => T) {
    this.#createValue = createValue;
  }

  /**
   * Returns the value for `phrase`. Phrases that differ only in case, accents or inflection share one value.
   */
  getOrCreate(phrase: string): T {
    return this.getOrCreateByTerms([...new Set(splitWords(phrase).flatMap(extractRoutingTerms))]);
  }

  getOrCreateByTerms(terms: string[]): T {
    const anchor = terms.find((term) => !term.startsWith(STOP_WORD_PREFIX)) ?? terms[0] ?? '';
    const group = this.#entriesByAnchor.get(anchor) ?? new Map();
    const entry = group.get(terms.join()) ?? { terms, value: this.#createValue() };
    this.#entriesByAnchor.set(anchor, group.set(terms.join(), entry));
    return entry.value;
  }

  /** Returns the terms under which phrases are indexed. */
  listAnchors(): Iterable<string> {
    return this.#entriesByAnchor.keys();
  }

  /** A phrase matches if its terms occur close together, in any order. */
  findMatches(mentions: TermMentions): PhraseMatch<T>[] {
    const matches: PhraseMatch<T>[] = [];
    for (const [anchor, { strength, positions }] of mentions) {
      for (const { terms, value } of this.#entriesByAnchor.get(anchor)?.values() ?? []) {
        const isNear = (term: string, anchorPosition: number): boolean | undefined =>
          mentions
            .get(term)
            ?.positions.some((position) => Math.abs(position - anchorPosition) <= terms.length);
        if (
          terms.length > 1 &&
          !positions.some((anchorPosition) => terms.every((term) => isNear(term, anchorPosition)))
        )
          continue;
        const word = [...new Set(terms.map((term) => mentions.get(term)?.word))].join(' ');
        matches.push({ value, strength, word });
      }
    }
    return matches;
  }
}
