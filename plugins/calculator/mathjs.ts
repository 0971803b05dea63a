import { createRequire } from 'node:module';
import type { MathJsInstance } from 'mathjs';
import { PRECISION } from './precision.ts';

/**
 * Import only in the sandbox. The prebuilt bundle loads in a quarter of the time and memory of the main
 * entry.
 */
const bundle: MathJsInstance & Pick<typeof import('mathjs'), 'create'> = createRequire(import.meta.url)(
  'mathjs/lib/browser/math.js',
);

// The bundle's `create` has all factories bound and takes only the configuration.
export const math = bundle.create({
  number: 'BigNumber',
  precision: PRECISION,
  relTol: 1e-300,
  absTol: 0,
} as never);

const CUSTOM_UNITS = {
  mph: '1 mi/h',
  kph: '1 km/h',
  nmi: '1852 m',
  knot: { definition: '1 nmi/h', aliases: ['knots', 'kn'] },
  cal: { definition: '4.184 J', prefixes: 'short' },
  lightyear: { definition: '9460730472580800 m', aliases: ['ly'] },
  // Exact US customary definitions; those of mathjs are rounded or metric.
  gallon: { definition: '3.785411784 L', aliases: ['gal', 'gallons'] },
  quart: { definition: '0.946352946 L', aliases: ['qt', 'quarts'] },
  pint: { definition: '473.176473 mL', aliases: ['pt', 'pints'] },
  cup: { definition: '236.5882365 mL', aliases: ['cups'] },
  floz: { definition: '29.5735295625 mL', aliases: ['fluidounce', 'fluidounces'] },
  tablespoon: { definition: '14.78676478125 mL', aliases: ['tbsp', 'tablespoons'] },
  teaspoon: { definition: '4.92892159375 mL', aliases: ['tsp', 'teaspoons'] },
  acre: { definition: '4046.8564224 m2', aliases: ['acres'] },
};

math.createUnit(CUSTOM_UNITS, { override: true });
