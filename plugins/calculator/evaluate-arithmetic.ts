import { Decimal } from 'decimal.js';
import { assertExactOperands, formatNumber, PRECISION } from './precision.ts';

const PreciseDecimal = Decimal.clone({ precision: PRECISION, modulo: Decimal.ROUND_FLOOR });
const TOKEN_PATTERN = /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,4})?|[a-z]+|\S/gi;
const MAX_TOKENS = 400;
const MAX_EXPONENT = 10_000;

class UnsupportedExpressionError extends Error {}

/**
 * Evaluates basic arithmetic with the same results as mathjs, without loading it. The cost is bounded, so no
 * sandbox is needed. Returns `undefined` for unsupported or malformed expressions.
 */
export function evaluateArithmetic(expression: string): string | undefined {
  const tokens = expression.match(TOKEN_PATTERN) ?? [];
  if (tokens.length > MAX_TOKENS) return undefined;
  let tokenIndex = 0;
  const consumeToken = (...expected: string[]): string | undefined =>
    expected.includes(tokens[tokenIndex] ?? '') ? tokens[tokenIndex++] : undefined;

  function parseSum(): Decimal {
    let total = parseProduct();
    for (let sign = consumeToken('+', '-'); sign; sign = consumeToken('+', '-')) {
      const startIndex = tokenIndex;
      const term = parseProduct();
      // As on a desk calculator, 80 + 15% adds 15% of 80.
      const isPercentage =
        tokenIndex === startIndex + 2 && tokens[tokenIndex - 1] === '%' && tokens[startIndex - 2] !== '%';
      const amount = isPercentage ? total.times(term) : term;
      assertExactOperands(total, amount);
      total = sign === '+' ? total.plus(amount) : total.minus(amount);
    }
    return total;
  }

  function parseProduct(): Decimal {
    let total = parseUnary();
    for (
      let operator = consumeToken('*', '/', '%', 'mod');
      operator;
      operator = consumeToken('*', '/', '%', 'mod')
    ) {
      const factor = parseUnary();
      if (operator === '*') total = total.times(factor);
      else if (operator === '/') total = total.div(factor);
      else {
        assertExactOperands(total, total.div(factor));
        total = total.mod(factor);
      }
    }
    return total;
  }

  function parseUnary(): Decimal {
    const sign = consumeToken('+', '-');
    if (sign) return sign === '-' ? parseUnary().neg() : parseUnary();
    const value = parsePower();
    const isRemainder = /^[\w.(]/.test(tokens[tokenIndex + 1] ?? '');
    return !isRemainder && consumeToken('%') ? value.div(100) : value;
  }

  function parsePower(): Decimal {
    const base = parseOperand();
    if (!consumeToken('^')) return base;
    const exponent = parseUnary();
    if (!exponent.isInteger() || exponent.abs().gt(MAX_EXPONENT)) throw new UnsupportedExpressionError();
    return base.pow(exponent);
  }

  function parseOperand(): Decimal {
    const sqrtToken = consumeToken('sqrt');
    if (consumeToken('(')) {
      const inner = parseSum();
      if (!consumeToken(')') || (sqrtToken && inner.isNegative())) throw new UnsupportedExpressionError();
      return sqrtToken ? inner.sqrt() : inner;
    }
    const token = tokens[tokenIndex++] ?? '';
    if (sqrtToken || !/^\.?\d/.test(token)) throw new UnsupportedExpressionError();
    return new PreciseDecimal(token);
  }

  try {
    const value = parseSum();
    return tokenIndex === tokens.length ? formatNumber(value) : undefined;
  } catch (error) {
    if (error instanceof UnsupportedExpressionError) return undefined;
    throw error;
  }
}
