import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { defineTool } from '../../domain/tools/tool.ts';
import { createSandboxedFunction } from '../sandbox/sandbox.ts';
import { findCurrencyCode } from '../shared/find-currency-code.ts';
import { convertCurrency } from './convert-currency.ts';
import type convertUnits from './convert-units.ts';
import type evaluateExpression from './evaluate-expression.ts';
import { normalizeExpression } from './normalize-expression.ts';

const evaluateInSandbox = createSandboxedFunction<typeof evaluateExpression>(
  './evaluate-expression',
  import.meta.url,
);
const convertUnitsInSandbox = createSandboxedFunction<typeof convertUnits>(
  './convert-units',
  import.meta.url,
);
const unitSchema = z.string().trim().min(1).max(60);

async function tryEvaluateArithmetic(expression: string): Promise<string | undefined> {
  return (await import('./evaluate-arithmetic.ts')).evaluateArithmetic(expression);
}

export const calculatorPlugin: Plugin = {
  name: 'calculator',
  description: 'Arithmetic, unit and currency conversion, date arithmetic',
  hints: [
    'calculate',
    'math',
    'sum',
    'plus',
    'minus',
    'times',
    'divided by',
    'percent',
    'square root',
    'average',
    'tip',
    'split the bill',
    'interest',
    'discount',
    'convert',
    'how many',
    'exchange rate',
    'currency',
    'dollars',
    'euros',
    'usd',
    'eur',
    'miles',
    'km',
    'kg',
    'pounds',
    'cups',
    'inches',
    'fahrenheit',
    'celsius',
    'days until',
    'days between',
    'days from now',
    'day of the week',
    'how old',
    'calcular',
    'cuánto es',
    'convertir',
    'calculer',
    'combien font',
    'berechnen',
    'umrechnen',
    'quanto é',
    'converter',
    'посчитай',
    'сколько будет',
    'курс',
    '计算',
    '换算',
    '汇率',
    '計算',
    '換算',
    '為替',
  ],
  access: 'public',
  enabledByDefault: true,
  settings: { ratesUrl: { label: 'Frankfurter address', default: 'https://api.frankfurter.dev/v2' } },
  tools: [
    defineTool({
      name: 'calc_math',
      aliases: ['calculator_evaluate'],
      description:
        'Exact arithmetic, percentages and functions: sqrt, mean, log (natural), log10, sin(30 deg).',
      input: z.object({ expression: z.string().min(1).max(10_000) }),
      effect: 'pure',
      async run({ expression }, { signal }) {
        const normalized = normalizeExpression(expression);
        return (await tryEvaluateArithmetic(normalized)) ?? evaluateInSandbox(normalized, signal);
      },
    }),
    defineTool({
      name: 'calc_convert',
      description: 'Convert units (cups and gallons are US) or currencies (daily rates).',
      input: z.object({
        value: z.union([z.number(), z.string().max(100)]),
        from: unitSchema,
        to: unitSchema,
      }),
      effect: 'read',
      async run({ value: rawValue, from, to }, context) {
        const value = await tryEvaluateArithmetic(normalizeExpression(String(rawValue)));
        if (value === undefined) throw new ConductorError('invalid', `"${rawValue}" is not a number.`);
        // "Pound" and "cup" are currencies only if the other side is also a currency.
        const [base, quote] = [findCurrencyCode(from), findCurrencyCode(to)];
        if (base && quote) return convertCurrency(value, base, quote, context);
        return convertUnitsInSandbox({ value, from, to }, context.signal);
      },
    }),
    defineTool({
      name: 'calc_date',
      description: 'Weekday of a date, the date some days or months on, or the days until end_date.',
      input: z.object({
        date: z.string().max(100),
        add_days: z.int().optional(),
        add_months: z.int().optional(),
        end_date: z.string().max(100).optional(),
      }),
      effect: 'pure',
      run: async (query, { caller }) =>
        (await import('./calculate-date.ts')).calculateDate(query, caller.timezone),
    }),
  ],
};
