import type { CatalogEntry, Plugin } from '../tools/plugin.ts';
import { isWriteEffect, type Tool } from '../tools/tool.ts';
import { GENERAL_PERSONA, type Persona } from './personas.ts';
import { createRelevanceScorer, type RelevanceScores } from './relevance.ts';
import { fillToolBudget } from './tool-selection.ts';

/**
 * A plugin is required if it reaches both `score` and `ratioToBest` of the best score. The best plugin needs
 * only `bestScore`. The top `toolCount` tools of each are required.
 */
const CONFIDENCE_THRESHOLDS = { score: 1.3, ratioToBest: 0.25, bestScore: 0.7, toolCount: 3 };
/** Added to a plugin's score, to fill the tool slots that the message's own terms leave free. */
const SCORE_BONUSES = { chosen: 6, recent: 1.2, focus: 0.2, generalPurpose: 0.3 };
/** The score multiplier for each successive tool of a plugin. */
const TOOL_RANK_DECAY = 0.66;

export interface RouteRequest {
  readonly text: string;
  /** The only tools that may be selected. */
  readonly permittedTools: readonly CatalogEntry[];
  /** The text that the message replies to. Used if the message alone matches no plugin confidently. */
  readonly antecedent?: string;
  /** The names of the tools that the conversation used most recently. */
  readonly recentToolNames?: readonly string[];
  /** The current persona, which is kept unless the message matches another. */
  readonly previousPersonaId?: string;
  /** The selection made by a mission or by the routing model. */
  readonly preselected?: { readonly persona?: string; readonly plugins?: readonly string[] };
}

export interface Route {
  readonly persona: Persona;
  /** Sorted by descending priority. */
  readonly selectedTools: readonly CatalogEntry[];
  /** The subset of `selectedTools` that the message matches confidently. */
  readonly requiredTools: readonly CatalogEntry[];
  readonly relevance: RelevanceScores;
}

/**
 * Selects a persona and tools for a message without a model. Advisory: any permitted tool can still be
 * called.
 */
export class Router {
  readonly #personas: readonly Persona[];
  readonly #scoreRelevance: (text: string) => RelevanceScores;

  constructor(plugins: readonly Plugin[], personas: readonly Persona[]) {
    this.#personas = personas;
    this.#scoreRelevance = createRelevanceScorer(plugins, personas);
  }

  route(request: RouteRequest): Route {
    const { text, antecedent, permittedTools, recentToolNames = [], preselected } = request;
    const plugins = new Set(permittedTools.map(({ plugin }) => plugin));
    let relevance = this.#scoreRelevance(text);
    if (
      antecedent &&
      ![...plugins].some((plugin) => getScore(relevance.plugins, plugin) >= CONFIDENCE_THRESHOLDS.score)
    )
      relevance = this.#scoreRelevance(`${antecedent} ${text}`);

    const getPluginScore = (plugin: Plugin): number =>
      getScore(relevance.plugins, plugin) +
      (preselected?.plugins?.includes(plugin.name) ? SCORE_BONUSES.chosen : 0);
    const bestScore = Math.max(CONFIDENCE_THRESHOLDS.bestScore, ...[...plugins].map(getPluginScore));
    const threshold = Math.min(
      bestScore,
      Math.max(CONFIDENCE_THRESHOLDS.score, bestScore * CONFIDENCE_THRESHOLDS.ratioToBest),
    );
    const requiredPlugins = [...plugins].filter((plugin) => getPluginScore(plugin) >= threshold);
    const persona = this.#selectPersona(request, relevance, requiredPlugins, getPluginScore);

    const mentionedNames = new Set(text.slice(0, 2000).match(/\b\w+[_-][\w-]+/g));
    const rankedTools = rankTools(permittedTools, relevance, (plugin) => {
      const wasRecentlyUsed = plugin.tools.some((tool) => recentToolNames.includes(tool.name));
      const focusBonus = preselected?.persona ? SCORE_BONUSES.recent : SCORE_BONUSES.focus;
      // The square root keeps a request's main topic from displacing its secondary topics.
      return (
        Math.sqrt(getPluginScore(plugin) + (wasRecentlyUsed ? SCORE_BONUSES.recent : 0)) +
        (prefersPlugin(persona, plugin) ? focusBonus : 0) +
        (prefersPlugin(GENERAL_PERSONA, plugin) || plugin.name === 'web' ? SCORE_BONUSES.generalPurpose : 0)
      );
    });
    const requiredTools = rankedTools.filter(
      ({ plugin, tool, rankInPlugin }) =>
        mentionedNames.has(tool.name) ||
        (requiredPlugins.includes(plugin) && rankInPlugin < CONFIDENCE_THRESHOLDS.toolCount),
    );
    const retainedTools = rankedTools.filter(
      ({ tool }) => recentToolNames.includes(tool.name) || persona.focus.includes(tool.name),
    );
    const selectedTools = fillToolBudget([], [...requiredTools, ...retainedTools, ...rankedTools]);
    return {
      persona,
      selectedTools,
      requiredTools: requiredTools.filter((entry) => selectedTools.includes(entry)),
      relevance,
    };
  }

  /** Returns the permitted tools that match `query`, best match first. */
  search(query: string, permittedTools: readonly CatalogEntry[]): CatalogEntry[] {
    const relevance = this.#scoreRelevance(query);
    const rankedTools = rankTools(permittedTools, relevance, (plugin) => getScore(relevance.plugins, plugin));
    const mentionedTools = rankedTools.filter(({ tool }) => query.includes(tool.name));
    return [...new Set([...mentionedTools, ...rankedTools.filter(({ score }) => score > 0)])];
  }

  #selectPersona(
    { preselected, previousPersonaId }: RouteRequest,
    relevance: RelevanceScores,
    requiredPlugins: readonly Plugin[],
    getPluginScore: (plugin: Plugin) => number,
  ): Persona {
    const findPersonaById = (id?: string): Persona | undefined =>
      this.#personas.find((persona) => persona.id === id);
    const unassignedPlugins = requiredPlugins.filter(
      (plugin) => !this.#personas.some((persona) => prefersPlugin(persona, plugin)),
    );
    const scorePersona = (persona: Persona): number => {
      const preferredPlugins = requiredPlugins.filter((plugin) => prefersPlugin(persona, plugin));
      const fallbackPlugins = persona.id === GENERAL_PERSONA.id ? unassignedPlugins : [];
      return (
        Math.max(0, ...[...preferredPlugins, ...fallbackPlugins].map(getPluginScore)) +
        getScore(relevance.personas, persona)
      );
    };
    const bestPersona = this.#personas.reduce((best, persona) =>
      scorePersona(persona) > scorePersona(best) ? persona : best,
    );
    const matchedPersona = scorePersona(bestPersona) >= CONFIDENCE_THRESHOLDS.score ? bestPersona : undefined;
    return (
      findPersonaById(preselected?.persona) ??
      matchedPersona ??
      findPersonaById(previousPersonaId) ??
      findPersonaById(GENERAL_PERSONA.id) ??
      GENERAL_PERSONA
    );
  }
}

function getScore<T>(scores: ReadonlyMap<T, { readonly score: number }>, item: T): number {
  return scores.get(item)?.score ?? 0;
}

function prefersPlugin({ focus }: Persona, plugin: Plugin): boolean {
  return focus.includes(plugin.name) || plugin.tools.some((tool) => focus.includes(tool.name));
}

interface RankedTool extends CatalogEntry {
  /** 0-based. */
  readonly rankInPlugin: number;
  readonly score: number;
}

function rankTools(
  permittedTools: readonly CatalogEntry[],
  relevance: RelevanceScores,
  scorePlugin: (plugin: Plugin) => number,
): RankedTool[] {
  const toolsByPlugin = new Map<Plugin, Tool[]>();
  for (const { plugin, tool } of permittedTools)
    toolsByPlugin.set(plugin, [...(toolsByPlugin.get(plugin) ?? []), tool]);
  return [...toolsByPlugin]
    .flatMap(([plugin, tools]) => {
      const pluginScore = scorePlugin(plugin);
      // Favors reads, which most tasks start with, and earlier tools, since a plugin lists its main tools
      // first.
      const scoreTool = (tool: Tool): number =>
        getScore(relevance.tools, tool) +
        (isWriteEffect(tool.effect) ? 0 : 0.15) +
        0.5 / (1 + tools.indexOf(tool));
      return tools
        .map((tool) => ({ tool, score: scoreTool(tool) }))
        .sort((a, b) => b.score - a.score)
        .map(({ tool }, rankInPlugin) => ({
          plugin,
          tool,
          rankInPlugin,
          score: pluginScore * TOOL_RANK_DECAY ** Math.max(0, rankInPlugin - 1),
        }));
    })
    .sort((a, b) => b.score - a.score || a.rankInPlugin - b.rankInPlugin);
}

const routerCache = new WeakMap<readonly Plugin[], { personas: readonly Persona[]; router: Router }>();

/** Returns the cached router for `plugins` and `personas`, building it on first use. */
export function getRouter(plugins: readonly Plugin[], personas: readonly Persona[]): Router {
  const cached = routerCache.get(plugins);
  if (cached?.personas === personas) return cached.router;
  const router = new Router(plugins, personas);
  routerCache.set(plugins, { personas, router });
  return router;
}
