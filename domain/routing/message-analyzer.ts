import { ACTION_SYNONYMS } from './action-synonyms.ts';
import {
  extractRoutingTerms,
  PhraseIndex,
  splitWords,
  type TermMention,
  type TermMentions,
} from './phrase-index.ts';
import { SpellingCorrector } from './spelling-corrector.ts';
import { TOKEN_PATTERNS } from './token-patterns.ts';
import { TOPIC_SYNONYMS } from './topic-synonyms.ts';

/**
 * Characters analyzed at each end of a long message. The middle is usually pasted content, not the request.
 */
const EXCERPT_LENGTH = 300;
/** Idioms whose words would otherwise match unrelated topics. */
const IDIOM_PATTERN = /\b(go ahead|never mind|tell me more|one more time|make it (short|long)er)\b/gi;
const MATCH_STRENGTHS = { spellingCorrection: 0.55, synonym: 0.8, weakSynonym: 0.25 };

/** Maps a phrase to the terms that it implies, each with a confidence. */
type Thesaurus = PhraseIndex<Map<string, number>>;

let cachedThesauri: { readonly topics: Thesaurus; readonly actions: Thesaurus } | undefined;

function buildThesaurus(entries: Readonly<Record<string, string>>): Thesaurus {
  const phrases = new PhraseIndex(() => new Map<string, number>());
  for (const [meaning, words] of Object.entries(entries)) {
    const terms = extractRoutingTerms(meaning);
    for (const [groupIndex, group] of words.split('|').entries()) {
      for (const phrase of group.split(',')) {
        const meanings = phrases.getOrCreate(phrase);
        for (const term of terms)
          meanings.set(term, groupIndex === 0 ? MATCH_STRENGTHS.synonym : MATCH_STRENGTHS.weakSynonym);
      }
    }
  }
  return phrases;
}

function addMention(
  mentions: Map<string, TermMention>,
  term: string,
  { word, strength, positions }: TermMention,
): void {
  const existing = mentions.get(term);
  mentions.set(term, {
    word: existing && existing.strength >= strength ? existing.word : word,
    // Combines the strengths as independent probabilities.
    strength: 1 - (1 - (existing?.strength ?? 0)) * (1 - strength),
    positions: [...(existing?.positions ?? []), ...positions],
  });
}

/** Returns `base` plus the terms that `thesaurus` gives for `literalMentions`. */
function expandSynonyms(
  base: TermMentions,
  literalMentions: TermMentions,
  thesaurus: Thesaurus,
): Map<string, TermMention> {
  const mentions = new Map(base);
  for (const { value, word, strength } of thesaurus.findMatches(literalMentions)) {
    for (const [term, confidence] of value)
      addMention(mentions, term, { word, strength: strength * confidence, positions: [] });
  }
  return mentions;
}

/** A message's terms, including spelling corrections and synonyms. */
export interface MessageAnalysis {
  readonly topics: TermMentions;
  /** `topics` plus the terms of the requested actions. */
  readonly actions: TermMentions;
}

export function createMessageAnalyzer(vocabulary: Iterable<string>): (text: string) => MessageAnalysis {
  cachedThesauri ??= { topics: buildThesaurus(TOPIC_SYNONYMS), actions: buildThesaurus(ACTION_SYNONYMS) };
  const thesauri = cachedThesauri;
  const spellingCorrector = new SpellingCorrector([
    ...vocabulary,
    ...thesauri.topics.listAnchors(),
    ...thesauri.actions.listAnchors(),
  ]);

  return (fullText) => {
    const isLong = fullText.length > 2 * EXCERPT_LENGTH;
    const text = isLong
      ? `${fullText.slice(0, EXCERPT_LENGTH)} ${fullText.slice(-EXCERPT_LENGTH)}`
      : fullText;
    const literalMentions = new Map<string, TermMention>();
    for (const [position, word] of splitWords(text.replace(IDIOM_PATTERN, '')).entries()) {
      for (const term of extractRoutingTerms(word)) {
        addMention(literalMentions, term, { word, strength: 1, positions: [position] });
        for (const correction of new Set(spellingCorrector.suggestCorrections(term)))
          addMention(literalMentions, correction, {
            word,
            strength: MATCH_STRENGTHS.spellingCorrection,
            positions: [position],
          });
      }
    }
    const topics = expandSynonyms(literalMentions, literalMentions, thesauri.topics);
    for (const [pattern, meaning, strength] of TOKEN_PATTERNS) {
      const word = pattern.exec(text)?.[0].trim();
      if (word)
        for (const term of extractRoutingTerms(meaning))
          addMention(topics, term, { word, strength, positions: [] });
    }
    return { topics, actions: expandSynonyms(topics, literalMentions, thesauri.actions) };
  };
}
