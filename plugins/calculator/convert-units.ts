import type { Unit } from 'mathjs';
import { ConductorError } from '../../domain/errors.ts';
import { math } from './mathjs.ts';

/** Common spellings that mathjs lacks or parses as another unit (F as farad). */
const UNIT_ALIASES: Readonly<Record<string, string>> = {
  c: 'degC',
  centigrade: 'degC',
  f: 'degF',
  k: 'K',
  pound: 'lb',
  ton: 'ton',
  metricton: 'tonne',
  st: 'stone',
  kilo: 'kg',
  kmh: 'km/h',
  hr: 'hour',
  yr: 'year',
  ha: 'hectare',
  calorie: 'cal',
  kilocalorie: 'kcal',
  nauticalmile: 'nmi',
  imperialgallon: 'impgal',
  ukgallon: 'impgal',
  usgallon: 'gallon',
  kb: 'kB',
  mb: 'MB',
  gb: 'GB',
  tb: 'TB',
  kwh: 'kWh',
  kw: 'kW',
  mbps: 'Mb/s',
  gbps: 'Gb/s',
  '"': 'inch',
  "'": 'foot',
};

math.createUnit('impgal', '4.54609 L');

function resolveUnit(input: string): string {
  const text = input.normalize('NFKC').trim().replace('μ', 'u');
  const parts = text.split(/\s+per\s+|\//i);
  if (parts.length > 1) return parts.map(resolveUnit).join('/');
  const [, power, base] = /^(sq\.?|square|cu\.?|cubic)\s+(.+)/i.exec(text) ?? [];
  if (power && base) return `${resolveUnit(base)}^${/^s/i.test(power) ? 2 : 3}`;
  const [, baseUnit, exponent] = /^(.+?)\^?([23])$/.exec(text) ?? [];
  if (baseUnit && exponent) return `${resolveUnit(baseUnit)}^${exponent}`;
  if (/^[MGT]b$/.test(text)) return text;
  const stripped = text.replace(/^(°|deg(rees?)?\s)|[\s.-]/gi, '').replace(/(met|lit)re/i, '$1er');
  const lower = stripped.toLowerCase();
  const singular = lower.length > 3 ? lower.replace(/s$/, '') : lower;
  const alias = [lower, singular].find((name) => Object.hasOwn(UNIT_ALIASES, name));
  const candidates = [UNIT_ALIASES[alias ?? ''], stripped, lower, singular, `${lower}s`];
  const unitName = candidates.find((name) => name && math.Unit.isValuelessUnit(name));
  if (unitName) return unitName;
  throw new ConductorError('invalid', `"${input}" is not a known unit or currency.`, {
    hint: 'Use a symbol such as km, lb or °F, or a currency code such as USD.',
  });
}

/** Converts `value` between units. The result includes the resolved unit names. Runs in the sandbox. */
export default function convertUnits({
  value,
  from,
  to,
}: {
  value: string;
  from: string;
  to: string;
}): string {
  let [source, target] = [resolveUnit(from), resolveUnit(to)];
  const haveSameDimension = (a: string, b: string): boolean => math.unit(a).equalBase(math.unit(b));
  // When the other unit is a volume, "ounce" means fluid ounce.
  if (/^(oz|ounces?)$/.test(source) && haveSameDimension(target, 'L')) source = 'floz';
  if (/^(oz|ounces?)$/.test(target) && haveSameDimension(source, 'L')) target = 'floz';
  if (!haveSameDimension(source, target))
    throw new ConductorError('invalid', `${from} and ${to} measure different things.`);
  const amount: Unit = math.unit(math.bignumber(value), source);
  const converted = math.bignumber(amount.toNumeric(target)).toDP(100).toSD(12);
  return `${value} ${source} = ${converted.toString()} ${target}`;
}
