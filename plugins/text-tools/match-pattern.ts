import { ConductorError, toConductorError } from '../../domain/errors.ts';

const MAX_MATCHES = 50;
const MAX_MATCH_LENGTH = 500;

/** Runs in the sandbox, whose timeout stops catastrophic backtracking. */
export default function matchPattern(args: { pattern: string; text: string; flags?: string }): object {
  const literal = args.flags === undefined ? /^\/(.+)\/([gimsuv]*)$/s.exec(args.pattern) : null;
  let expression: RegExp;
  try {
    expression = new RegExp(
      literal?.[1] ?? args.pattern,
      `${(literal?.[2] ?? args.flags ?? '').replace('g', '')}g`,
    );
  } catch (error) {
    throw new ConductorError('invalid', toConductorError(error).message);
  }
  const matches: object[] = [];
  let count = 0;
  for (const result of args.text.matchAll(expression)) {
    if (++count > MAX_MATCHES) continue;
    const [match, ...groups] = result.map((part: string | undefined) => part?.slice(0, MAX_MATCH_LENGTH));
    const namedGroups = Object.entries(result.groups ?? {}).map(([name, part]) => [
      name,
      part?.slice(0, MAX_MATCH_LENGTH),
    ]);
    matches.push({
      match,
      index: result.index,
      groups,
      named: result.groups && Object.fromEntries(namedGroups),
    });
  }
  return { readAs: String(expression), count, matches };
}
