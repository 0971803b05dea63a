import type { Decimal } from 'decimal.js';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import { math } from './mathjs.ts';
import { assertExactOperands, EXACT_DIGITS, formatNumber } from './precision.ts';

/** Functions that mutate the shared mathjs instance, or evaluate strings and so bypass this check. */
const FORBIDDEN_FUNCTIONS =
  /^(import|createUnit|config|evaluate|parse|parser|compile|simplify\w*|resolve|reviver|chain|typed)$/;
const TRIGONOMETRIC_FUNCTIONS = /\b(sin|cos|tan|cot|sec|csc)\b/;
const EXACT_OPERATIONS = /\b(mod|gcd|lcm|isPrime)\b|%\s*[\d(]/;
const MAX_RESULT_LENGTH = 20_000;

/** Runs in the sandbox. */
export default function evaluateExpression(expression: string): string {
  try {
    const tree = math.parse(expression);
    const scope = new Map<string, unknown>([['ln', (value: number) => math.log(value)]]);
    tree.traverse((node) => {
      if (math.isSymbolNode(node) && FORBIDDEN_FUNCTIONS.test(node.name))
        throw new Error(`${node.name} is not available`);
      const isRemainder = math.isOperatorNode(node) && node.fn === 'mod';
      if (isRemainder || (math.isFunctionNode(node) && EXACT_OPERATIONS.test(node.fn.name))) {
        assertExactOperands(
          ...node.args
            .map((argument) => tryEvaluate(argument.toString()))
            .filter((value) => math.isBigNumber(value)),
        );
      }
    });
    const value: unknown = tree.evaluate(scope);
    const text = formatResult(
      math.isResultSet(value) ? value.entries.at(-1) : value,
      TRIGONOMETRIC_FUNCTIONS.test(expression),
    );
    if (text.length > MAX_RESULT_LENGTH)
      throw new Error(`The result is longer than ${MAX_RESULT_LENGTH} characters`);
    return text;
  } catch (error) {
    if (error instanceof ConductorError) throw error;
    throw new ConductorError('invalid', `Could not work that out: ${toConductorError(error).message}.`, {
      hint: 'Write it like 2 * (3 + sqrt(16)); use calc_convert for currencies.',
    });
  }
}

/** Evaluates `subexpression` without a scope. Returns `undefined` if it is forbidden or fails. */
function tryEvaluate(subexpression: string): unknown {
  try {
    return subexpression.split(/\W+/).some((word) => FORBIDDEN_FUNCTIONS.test(word))
      ? undefined
      : math.evaluate(subexpression);
  } catch {
    return undefined;
  }
}

function formatResult(value: unknown, isTrigonometric: boolean): string {
  if (value === undefined || typeof value === 'function') throw new Error('It has no value');
  return math.format(value, (element: Decimal | number) => {
    const number = math.bignumber(typeof element === 'number' ? element.toPrecision(15) : element);
    // Pi is rounded, so sin(pi) is not exactly zero and tan(pi/2) is not infinite. Correct both.
    if (isTrigonometric && Math.abs(number.e) > EXACT_DIGITS / 2)
      return formatNumber(number.e < 0 ? number.times(0) : number.div(0));
    return formatNumber(number);
  });
}
