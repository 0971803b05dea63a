import type { Decimal } from 'decimal.js';
import { ConductorError } from '../../domain/errors.ts';

/** Significant digits used by both evaluators. */
export const PRECISION = 400;
/** The remaining digits of `PRECISION` are guard digits, so that 1/3*3 is 1. */
export const EXACT_DIGITS = 380;
const DISPLAY_DIGITS = 15;
const MAX_FRACTION_DIGITS = 40;

/** Formats integers and short decimals in full, and other values to `DISPLAY_DIGITS` digits. */
export function formatNumber(value: Decimal): string {
  if (!value.isFinite()) {
    throw new ConductorError('invalid', 'That has no finite value: it divides by zero, or is too large.');
  }
  if (value.e >= EXACT_DIGITS || value.e < -20) return value.toSD(DISPLAY_DIGITS).toExponential();
  const exact = value.toSD(EXACT_DIGITS);
  if (exact.decimalPlaces() <= MAX_FRACTION_DIGITS) return exact.toFixed();
  return exact.toSD(Math.max(DISPLAY_DIGITS, exact.e + 5)).toFixed();
}

/**
 * Throws if an operand exceeds `EXACT_DIGITS`. Sums and remainders depend on the low-order digits that it has
 * lost.
 */
export function assertExactOperands(...operands: readonly Decimal[]): void {
  if (operands.some((operand) => operand.e >= EXACT_DIGITS)) {
    throw new ConductorError('invalid', `Sums and remainders take numbers of up to ${EXACT_DIGITS} digits.`);
  }
}
