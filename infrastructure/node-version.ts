// Runs before the Node version is known, so it must use no syntax or API that an older Node lacks.
import { createRequire } from 'node:module';

/** Prints the required version and exits with code 1 if the running Node is older than `engines.node`. */
export function exitIfNodeUnsupported(): void {
  const { engines } = createRequire(import.meta.url)('durable-conductor/package.json');
  const minMajorVersion = Number.parseInt(engines.node.replace('>=', ''), 10);
  if (Number.parseInt(process.versions.node, 10) >= minMajorVersion) return;
  console.error(
    `Conductor needs Node ${minMajorVersion} or later, and this is Node ${process.versions.node}: https://nodejs.org`,
  );
  process.exit(1);
}
