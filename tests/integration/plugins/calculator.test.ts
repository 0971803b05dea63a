import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { evaluateArithmetic } from '../../../plugins/calculator/evaluate-arithmetic.ts';
import evaluateExpression from '../../../plugins/calculator/evaluate-expression.ts';
import { normalizeExpression } from '../../../plugins/calculator/normalize-expression.ts';
import { startFakeFrankfurter } from '../../fakes/frankfurter.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

test('parses informal arithmetic notation and returns exact results', async () => {
  const harness = await createToolHarness();
  const expectedResults = {
    '2 + 2': '4',
    '0.1 + 0.2': '0.3',
    '1/3*3': '1',
    '2/3': '0.666666666666667',
    '2 ** 3 ^ 2': '512',
    '-2^2': '-4',
    '2^256': (2n ** 256n).toString(),
    '9007199254740993 + 2': '9007199254740995',
    '25!': '15511210043330985984000000',
    '1,234.50 × 2': '2469',
    '1.234,50 + 1 000': '2234.5',
    '3,5 x 2': '7',
    '$12,34,567 − 567 =': '1234000',
    '15% of 80': '12',
    '20 percent off 1,000': '800',
    '80 + 15%': '92',
    '10% + 5%': '0.15',
    '10 % 3': '1',
    '100 / 50%': '200',
    '7 ÷ 2': '3.5',
    '3² + √16 + 1½': '14.5',
    'max(1,200, 900)': '1200',
    'max(100,200,300)': '300',
    'round(2.675,2)': '2.68',
    '0x10 + 1': '17',
    'sin(30°)': '0.5',
    'sin(pi)': '0',
    π: '3.14159265358979',
    'ln(2)': '0.693147180559945',
    '2^0.5': '1.4142135623731',
    'sqrt(-4)': '2i',
    'det([1,2;3,4])': '-2',
    'x = 3; x^2': '9',
    '2 inch to cm': '5.08 cm',
  };
  for (const [expression, expected] of Object.entries(expectedResults)) {
    expect.soft((await harness.callTool('calc_math', { expression })).result, expression).toBe(expected);
  }
  expect(await harness.callForText('calculator_evaluate', { expression: '6*7' })).toBe('42');
});

test('reports why an expression is invalid, and never executes code', async () => {
  const harness = await createToolHarness();
  const expectedErrors = {
    '1/0': 'divides by zero',
    'tan(90 deg)': 'no finite value',
    '2 +': 'Unexpected end',
    '1,2,3': 'not a number',
    'max(1,000)': 'one number or several',
    '2^5000 mod 7': '380 digits',
    'gcd(3^1000, 9)': '380 digits',
    'process.exit(1)': 'Undefined symbol process',
    'sqrt.constructor("return 1")': 'No access',
    'createUnit("foo")': 'not available',
  };
  for (const [expression, expectedError] of Object.entries(expectedErrors)) {
    expect.soft(await harness.callTool('calc_math', { expression }), expression).toMatchObject({
      status: 'failed',
      result: expect.stringContaining(expectedError),
    });
  }
});

test('terminates an expression that would exhaust memory, and evaluates the others', async () => {
  const harness = await createToolHarness();
  const pendingCall = harness.callTool('calc_math', { expression: 'zeros(9e7)' });
  expect(await harness.callForText('calc_math', { expression: '1 + 1' })).toBe('2');
  expect((await pendingCall).result).toMatch(/needs more than .* and was stopped/);
  expect(await harness.callForText('calc_math', { expression: '5!' })).toBe('120');
});

test('the arithmetic fast path agrees with mathjs', async () => {
  const { sum } = fc.letrec<{ sum: string; term: string }>((tie) => ({
    term: fc.oneof(
      { maxDepth: 3 },
      fc.integer({ min: -999, max: 9999 }).map((cents) => String(cents / 100)),
      tie('sum').map((inner) => `(${inner})`),
      fc.tuple(fc.integer({ min: -9, max: 9 }), fc.nat(4)).map(([base, power]) => `${base}^${power}`),
    ),
    sum: fc
      .tuple(
        tie('term'),
        fc.array(fc.tuple(fc.constantFrom('+', '-', '*', '/'), tie('term')), { maxLength: 3 }),
      )
      .map((parts) => parts.flat(2).join(' ')),
  }));
  const getResultOrError = (evaluate: () => unknown) => {
    try {
      return evaluate();
    } catch (error) {
      return String(error);
    }
  };
  await fc.assert(
    fc.property(
      sum,
      (text) =>
        getResultOrError(() => evaluateArithmetic(text)) === getResultOrError(() => evaluateExpression(text)),
    ),
    { seed: 6, numRuns: 200 },
  );
});

test('parses a number in any common digit grouping', async () => {
  await fc.assert(
    fc.property(fc.nat(), fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN'), (cents, locale) => {
      const formatted = (cents / 100).toLocaleString(locale, { minimumFractionDigits: 2 });
      expect(Number(normalizeExpression(formatted))).toBe(cents / 100);
    }),
    { seed: 6 },
  );
});

test('converts units by their legal definitions', async () => {
  const harness = await createToolHarness();
  const cases = [
    [100, '°C', 'fahrenheit', '212 fahrenheit'],
    [32, 'F', 'degrees Celsius', '0 celsius'],
    [1, 'Miles', 'kilometres', '1.609344 kilometers'],
    ['1,000', 'pounds', 'KG', '453.59237 kg'],
    [1, 'cup', 'ml', '236.5882365 ml'],
    [8, 'oz', 'cups', '1 cups'],
    [60, 'mph', 'km per hour', '96.56064 km/hour'],
    [1, 'square feet', 'm²', '0.09290304 m^2'],
    [1, 'GiB', 'mb', '1073.741824 MB'],
    [1, 'kcal', 'kJ', '4.184 kJ'],
  ];
  for (const [value, from, to, expected] of cases) {
    expect
      .soft((await harness.callTool('calc_convert', { value, from, to })).result)
      .toContain(`= ${expected}`);
  }
  expect((await harness.callTool('calc_convert', { value: 1, from: 'kg', to: 'm' })).result).toContain(
    'different things',
  );
});

test('converts currencies at the published rate, and reports a missing rate', async () => {
  const ratesServer = await startFakeFrankfurter();
  onTestFinished(ratesServer.close);
  const harness = await createToolHarness({ env: { CONDUCTOR_CALCULATOR_RATES_URL: ratesServer.url } });
  expect(await harness.callForText('calc_convert', { value: 250, from: 'euros', to: 'usd' })).toBe(
    '250 EUR = 289.20 USD (daily rate 1.1568 of 2026-03-25, from Frankfurter)',
  );
  expect(
    (await harness.callTool('calc_convert', { value: 1, from: '£', to: 'Japanese yen' })).result,
  ).toContain('no rate from GBP to JPY');
});

test('does date arithmetic, and rejects an ambiguous or invalid date', async () => {
  const harness = await createToolHarness();
  expect(await harness.callForJson('calc_date', { date: 'July 20, 1969' })).toMatchObject({
    date: '1969-07-20 (Sunday)',
  });
  expect(await harness.callForJson('calc_date', { date: '31.01.2024', add_months: 1 })).toMatchObject({
    result: '2024-02-29 (Thursday)',
  });
  expect(
    await harness.callForJson('calc_date', { date: '2024-01-01', end_date: '1 Jan 2025' }),
  ).toMatchObject({
    days: 366,
    weekdays: 262,
    span: { years: 1, months: 0, days: 0 },
  });
  expect((await harness.callTool('calc_date', { date: '01/02/2024' })).result).toContain(
    'day or the month first',
  );
  expect((await harness.callTool('calc_date', { date: '2023-02-29' })).status).toBe('failed');
});
