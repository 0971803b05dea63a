import { ConductorError } from '../../domain/errors.ts';

/**
 * Parses a repeated flag such as `--set name=value`. The error omits the input, which may contain a secret.
 */
export function parseKeyValuePairs(
  flag: string,
  pairs: readonly string[] = [],
  separator = '=',
): Record<string, string> {
  return Object.fromEntries(
    pairs.map((pair) => {
      const separatorIndex = pair.indexOf(separator);
      if (separatorIndex < 1)
        throw new ConductorError('invalid', `${flag} takes the form name${separator}value.`);
      return [pair.slice(0, separatorIndex).trim(), pair.slice(separatorIndex + 1).trim()];
    }),
  );
}
