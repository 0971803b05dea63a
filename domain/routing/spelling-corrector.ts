const MIN_TERM_LENGTH = 5;

function listSingleDeletions(term: string): string[] {
  return Array.from(
    { length: term.length - 1 },
    (_, index) => term.slice(0, index + 1) + term.slice(index + 2),
  );
}

/** Finds the vocabulary terms for a term that is misspelled, inflected or a compound. */
export class SpellingCorrector {
  readonly #vocabulary: ReadonlySet<string>;
  readonly #termsByDeletion = new Map<string, string[]>();

  constructor(terms: Iterable<string>) {
    this.#vocabulary = new Set(terms);
    for (const term of this.#vocabulary) {
      if (term.length < MIN_TERM_LENGTH || term.startsWith('~')) continue;
      for (const key of listSingleDeletions(term))
        this.#termsByDeletion.set(key, [...(this.#termsByDeletion.get(key) ?? []), term]);
    }
  }

  suggestCorrections(term: string): string[] {
    if (term.length < MIN_TERM_LENGTH - 1 || this.#vocabulary.has(term) || /[\d~]/.test(term)) return [];
    // Symmetric deletion: two terms match if deleting one letter from either or both makes them equal.
    const corrections = [...(this.#termsByDeletion.get(term) ?? [])];
    for (const key of term.length < MIN_TERM_LENGTH ? [] : listSingleDeletions(term)) {
      corrections.push(...(this.#termsByDeletion.get(key) ?? []));
      if (key.length >= MIN_TERM_LENGTH && this.#vocabulary.has(key)) corrections.push(key);
    }
    for (let length = MIN_TERM_LENGTH; length < term.length; length++) {
      corrections.push(
        ...[term.slice(0, length), term.slice(-length)].filter((part) => this.#vocabulary.has(part)),
      );
    }
    return corrections;
  }
}
