import { extractTopicTerms } from '../text/search-terms.ts';
import type { Plugin } from '../tools/plugin.ts';
import type { Tool } from '../tools/tool.ts';
import { createMessageAnalyzer } from './message-analyzer.ts';
import type { Persona } from './personas.ts';
import { PhraseIndex, type TermMentions } from './phrase-index.ts';

/** The weight of a match, by the field in which it occurs. */
const FIELD_WEIGHTS = {
  name: 3,
  hint: 2,
  description: 1.4,
  toolName: 1.2,
  toolDescription: 0.4,
  partOfHint: 0.3,
};

interface RelevanceScore {
  readonly score: number;
  /** The message's words that contributed to `score`. */
  readonly words: ReadonlySet<string>;
}

export interface RelevanceScores {
  readonly plugins: ReadonlyMap<Plugin, RelevanceScore>;
  readonly tools: ReadonlyMap<Tool, RelevanceScore>;
  readonly personas: ReadonlyMap<Persona, RelevanceScore>;
}

type WeightIndex<T> = PhraseIndex<Map<T, number>>;

function createIndex<T>(): WeightIndex<T> {
  return new PhraseIndex(() => new Map<T, number>());
}

function setMaxWeight<T>(weights: Map<T, number>, item: T, weight: number): void {
  weights.set(item, Math.max(weight, weights.get(item) ?? 0));
}

function indexWords<T>(index: WeightIndex<T>, item: T, text: string, weight: number): void {
  for (const term of extractTopicTerms(text)) setMaxWeight(index.getOrCreateByTerms([term]), item, weight);
}

function splitCamelCase(name: string): string {
  return name.replace(/([a-z])([A-Z])/g, '$1 $2');
}

/** Indexes the metadata of plugins, tools and personas, and returns a function that scores a message. */
export function createRelevanceScorer(
  allPlugins: readonly Plugin[],
  allPersonas: readonly Persona[],
): (text: string) => RelevanceScores {
  const [pluginIndex, toolIndex, personaIndex] = [
    createIndex<Plugin>(),
    createIndex<Tool>(),
    createIndex<Persona>(),
  ];
  for (const plugin of allPlugins) {
    setMaxWeight(pluginIndex.getOrCreate(splitCamelCase(plugin.name)), plugin, FIELD_WEIGHTS.name);
    indexWords(pluginIndex, plugin, plugin.description, FIELD_WEIGHTS.description);
    for (const hint of plugin.hints) {
      setMaxWeight(pluginIndex.getOrCreate(hint), plugin, FIELD_WEIGHTS.hint);
      if (hint.includes(' ')) indexWords(pluginIndex, plugin, hint, FIELD_WEIGHTS.partOfHint);
    }
    // If a plugin has no hints, the names and descriptions of its tools get higher weights.
    const hasHints = plugin.hints.length > 0;
    for (const tool of plugin.tools) {
      indexWords(
        pluginIndex,
        plugin,
        splitCamelCase(tool.name),
        hasHints ? FIELD_WEIGHTS.toolName : FIELD_WEIGHTS.hint,
      );
      indexWords(
        pluginIndex,
        plugin,
        tool.description,
        hasHints ? FIELD_WEIGHTS.toolDescription : FIELD_WEIGHTS.description,
      );
      for (const word of splitCamelCase(tool.name).split(/[\s_-]+/))
        setMaxWeight(toolIndex.getOrCreate(word), tool, FIELD_WEIGHTS.name);
      indexWords(toolIndex, tool, tool.description, FIELD_WEIGHTS.description);
    }
  }
  for (const persona of allPersonas) {
    indexWords(personaIndex, persona, persona.role, FIELD_WEIGHTS.toolDescription);
    for (const phrase of [persona.name, ...persona.capabilities])
      setMaxWeight(personaIndex.getOrCreate(phrase), persona, FIELD_WEIGHTS.hint);
  }
  const analyzeMessage = createMessageAnalyzer([...pluginIndex.listAnchors(), ...personaIndex.listAnchors()]);

  return (text) => {
    const { topics, actions } = analyzeMessage(text);
    function computeScores<T>(index: WeightIndex<T>, mentions: TermMentions): Map<T, RelevanceScore> {
      const scores = new Map<T, { score: number; words: Set<string> }>();
      for (const { value: weights, strength, word } of index.findMatches(mentions)) {
        const totalWeight = [...weights.values()].reduce((sum, weight) => sum + weight, 0);
        for (const [item, weight] of weights) {
          const itemScore = scores.get(item) ?? { score: 0, words: new Set() };
          // A term shared by many items contributes less to each.
          itemScore.score += strength * weight * Math.sqrt(weight / totalWeight);
          itemScore.words.add(word);
          scores.set(item, itemScore);
        }
      }
      return scores;
    }
    return {
      plugins: computeScores(pluginIndex, topics),
      tools: computeScores(toolIndex, actions),
      personas: computeScores(personaIndex, topics),
    };
  };
}
