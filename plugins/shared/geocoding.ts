import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { buildUrl } from '../../domain/http/http-client.ts';
import type { PluginSetting } from '../../domain/tools/plugin.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';

const geocodingResultSchema = z.object({
  name: z.string(),
  latitude: z.number(),
  longitude: z.number(),
  admin1: z.string().optional(),
  country: z.string().optional(),
  country_code: z.string().optional(),
  timezone: z.string().optional(),
});
type GeocodingResult = z.infer<typeof geocodingResultSchema>;

export interface GeocodedLocation {
  readonly latitude: number;
  readonly longitude: number;
  readonly place: string;
  readonly timezone?: string;
  /** Other locations with the same name, so that a wrong match can be corrected. */
  readonly otherMatches?: readonly string[];
}

/** The service matches a name only in the requested language. */
const LANGUAGES_BY_SCRIPT: readonly (readonly [RegExp, string])[] = [
  [/[\p{sc=Hiragana}\p{sc=Katakana}]/u, 'ja'],
  [/\p{sc=Han}/u, 'zh'],
  [/\p{sc=Hangul}/u, 'ko'],
  [/\p{sc=Cyrillic}/u, 'ru'],
  [/\p{sc=Arabic}/u, 'ar'],
  [/\p{sc=Greek}/u, 'el'],
  [/\p{sc=Hebrew}/u, 'he'],
  [/\p{sc=Devanagari}/u, 'hi'],
];

const COUNTRY_CODE_ALIASES: Readonly<Record<string, string>> = { uk: 'gb', usa: 'us', uae: 'ae' };

/** The setting that `geocodeLocation` requires, under the key `geocodingUrl`. */
export const geocodingUrlSetting: PluginSetting = {
  label: 'Open-Meteo geocoding address',
  default: 'https://geocoding-api.open-meteo.com',
};

/** Resolves `city`: a name, a name with its region or country, or "latitude, longitude". */
export async function geocodeLocation(city: string, context: PluginContext): Promise<GeocodedLocation> {
  const [, latitude, longitude] = /^(-?\d+(?:\.\d+)?)\s*,\s*(-?\d+(?:\.\d+)?)$/.exec(city) ?? [];
  if (latitude && longitude) return { latitude: Number(latitude), longitude: Number(longitude), place: city };

  const [bestMatch, ...otherResults] = await findCandidates(city, context);
  if (!bestMatch) {
    throw new ConductorError('not-found', `No place called "${city}" was found.`, {
      hint: 'Try its English name, "City, Country", or a larger town nearby.',
    });
  }
  const sameNameMatches = otherResults.filter(({ name }) => name === bestMatch.name).map(formatFullName);
  const otherMatches = [...new Set(sameNameMatches)]
    .filter((name) => name !== formatFullName(bestMatch))
    .slice(0, 3);
  return {
    latitude: bestMatch.latitude,
    longitude: bestMatch.longitude,
    place: formatFullName(bestMatch),
    timezone: bestMatch.timezone,
    ...(otherMatches.length > 0 && { otherMatches }),
  };
}

async function findCandidates(city: string, context: PluginContext): Promise<readonly GeocodingResult[]> {
  const fullQueryResults = await searchLocations(city, context);
  if (fullQueryResults.length > 0) return fullQueryResults;
  // The service finds nothing for "Paris Texas", or for "Paris, Texas, USA".
  const [name = '', ...regions] = city.includes(',') ? city.split(',') : city.split(/\s+(?=\S+$)/);
  if (regions.length === 0) return [];
  const nameResults = await searchLocations(name.trim(), context);
  return nameResults.filter((result) => regions.every((region) => isInRegion(result, region)));
}

async function searchLocations(
  name: string,
  { http, ...context }: PluginContext,
): Promise<readonly GeocodingResult[]> {
  const language = LANGUAGES_BY_SCRIPT.find(([script]) => script.test(name))?.[1] ?? 'en';
  const { results } = await http.json(
    buildUrl`${await context.getSetting('geocodingUrl')}/v1/search`,
    z.object({ results: z.array(geocodingResultSchema).default([]) }),
    { query: { name, count: 20, language } },
  );
  return results;
}

function isInRegion({ admin1, country, country_code }: GeocodingResult, region: string): boolean {
  const normalizeName = (text = ''): string => text.normalize('NFD').replace(/\P{L}/gu, '').toLowerCase();
  return [admin1, country, country_code]
    .map(normalizeName)
    .includes(COUNTRY_CODE_ALIASES[normalizeName(region)] ?? normalizeName(region));
}

function formatFullName({ name, admin1, country }: GeocodingResult): string {
  return [...new Set([name, admin1, country])].filter(Boolean).join(', ');
}
