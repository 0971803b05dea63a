import { ConductorError, ignoreNotFound } from '../../domain/errors.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';
import { geocodeLocation } from '../shared/geocoding.ts';
import { findZoneByName } from './find-zone-by-name.ts';

export interface ResolvedZone {
  readonly zone: string;
  /** For a geocoded location: the selected match. `otherMatches` lists others with the same name. */
  readonly readAs?: string;
  readonly otherMatches?: readonly string[];
}

/** Geocodes `input` only if the time zone database has no match. */
export async function resolveZone(input: string, context: PluginContext): Promise<ResolvedZone> {
  const zone = findZoneByName(input, context.caller.timezone);
  if (zone) return { zone };
  const { timezone, place, otherMatches } = await geocodeLocation(input, context);
  if (timezone) return { zone: timezone, readAs: place, otherMatches };
  throw new ConductorError('not-found', `The zone of "${input}" is not known.`, {
    hint: 'Give its IANA zone, such as America/Chicago.',
  });
}

function isKnownZoneName(location: string): boolean {
  try {
    return findZoneByName(location, 'UTC') !== undefined;
  } catch {
    return false;
  }
}

async function isSingleLocation(location: string, region: string, context: PluginContext): Promise<boolean> {
  const joined = `${location}, ${region}`;
  if (isKnownZoneName(joined)) return true;
  if (isKnownZoneName(location) && isKnownZoneName(region)) return false;
  return Boolean(await geocodeLocation(joined, context).catch(ignoreNotFound));
}

/** Splits "Tokyo, Paris, Texas" into Tokyo and "Paris, Texas". */
export async function splitLocations(list: string, context: PluginContext): Promise<string[]> {
  const locations: string[] = [];
  const parts = list.split(/[,;]/).map((name) => name.trim());
  for (const part of parts.filter(Boolean)) {
    const last = locations.at(-1);
    locations.push(
      last && (await isSingleLocation(last, part, context)) ? `${locations.pop()}, ${part}` : part,
    );
  }
  return locations;
}
