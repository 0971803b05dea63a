import { existsSync, readFileSync } from 'node:fs';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { ConductorError } from '../../domain/errors.ts';

const PARSE_ERROR_HINTS: Readonly<Record<string, string>> = {
  CommaExpected: 'add a comma before this entry',
  ColonExpected: 'add a colon after the name',
  CloseBraceExpected: 'add the closing }',
  CloseBracketExpected: 'add the closing ]',
  PropertyNameExpected: 'put the name in double quotes',
  ValueExpected: 'add the missing value',
  InvalidSymbol: 'put names and text in straight double quotes',
  UnexpectedEndOfString: 'add the closing double quote',
  InvalidEscapeCharacter: 'write each backslash twice',
  EndOfFileExpected: 'remove what follows the closing }',
};

export function readConfigText(file: string): string {
  return existsSync(file) ? new TextDecoder().decode(readFileSync(file)) : '';
}

/**
 * Parses a JSON object, allowing comments and trailing commas. `source` names the input in error messages.
 */
export function parseConfigText(text: string, source: string): Record<string, unknown> {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [error] = errors;
  if (error) {
    const hint = PARSE_ERROR_HINTS[printParseErrorCode(error.error)] ?? 'correct the JSON there';
    throw new ConductorError(
      'configuration',
      `${source} has a typo on line ${getLineNumber(text, error.offset)}: ${hint}.`,
    );
  }
  if (typeof value !== 'object' || Array.isArray(value)) {
    throw new ConductorError('configuration', `${source} must hold one JSON object, in { }.`);
  }
  return value as Record<string, unknown>;
}

export function getLineNumber(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n|\r|\n/).length;
}
