import { rawTimeZones } from '@vvo/tzdb';
import { Info } from 'luxon';
import { ConductorError } from '../../domain/errors.ts';

/** Abbreviations map to regions, not fixed offsets: "3pm EST" in July means New York time. */
const ZONE_ALIASES: readonly (readonly [RegExp, string])[] = [
  [/^(e[sd]?t|eastern( time)?|nyc|washington,? d\.?c\.?)$/, 'America/New_York'],
  [/^(c[sd]?t|central( time)?)$/, 'America/Chicago'],
  [/^(m[sd]?t|mountain( time)?)$/, 'America/Denver'],
  [/^(p[sd]?t|pacific( time)?|la|sf|seattle)$/, 'America/Los_Angeles'],
  [/^(bst|uk)$/, 'Europe/London'],
  [/^ces?t$/, 'Europe/Paris'],
  [/^(ist|new delhi|bangalore)$/, 'Asia/Kolkata'],
  [/^jst$/, 'Asia/Tokyo'],
  [/^ae[sd]t$/, 'Australia/Sydney'],
];

function normalizeName(name: string): string {
  return name.normalize('NFKD').replace(/\p{M}/gu, '').replaceAll('_', ' ').trim().toLowerCase();
}

/** Returns the zone for an IANA name, an offset, a common abbreviation, a large city or a country. */
export function findZoneByName(input: string, callerZone: string): string | undefined {
  const name = normalizeName(input);
  if (/^(here|local|me)$/.test(name)) return callerZone;
  const alias = ZONE_ALIASES.find(([pattern]) => pattern.test(name));
  if (alias) return alias[1];
  if (/^(?:(?:utc|gmt)\s*|(?=[+-]))([+-](0?\d|1[0-4])(:[0-5]\d)?)?$/.test(name))
    return `UTC${name.replace(/[a-z\s]/g, '')}`;
  if (name.includes('/') && Info.isValidIANAZone(input.trim())) return input.trim();

  const [city, ...regions] = name.split(',').map(normalizeName);
  const zones = rawTimeZones.filter((zone) => {
    const country = [zone.countryName, zone.countryCode, { US: 'usa', GB: 'uk' }[zone.countryCode] ?? ''].map(
      normalizeName,
    );
    const locationNames = [...zone.mainCities, zone.name.split('/').at(-1) ?? '', zone.countryName].map(
      normalizeName,
    );
    return locationNames.includes(city ?? '') && regions.every((region) => country.includes(region));
  });
  // Among cities with the same name, prefer the one that a zone is named after.
  const primaryCityZone = zones.find((zone) => normalizeName(zone.name).endsWith(`/${city}`));
  const match = primaryCityZone ?? (zones.length === 1 ? zones[0] : undefined);
  if (match) return match.name;
  if (zones.length === 0) return undefined;
  const options = zones.slice(0, 8).map((zone) => zone.name);
  throw new ConductorError('invalid', `"${input}" fits several zones.`, {
    hint: `Name a city with its region, or give an IANA zone, such as ${options.join(', ')}.`,
  });
}
