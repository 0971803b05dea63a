import picomatch from 'picomatch';

/** Runs in the sandbox, since a glob becomes a regular expression that can backtrack. */
export default function matchPaths({ pattern, paths }: { pattern: string; paths: string[] }): string[] {
  const glob = /[*?[{]/.test(pattern) ? pattern : `*${pattern}*`;
  const isMatch = picomatch(glob, { nocase: true, dot: true, basename: !glob.includes('/') });
  return paths.filter((path) => isMatch(path));
}
