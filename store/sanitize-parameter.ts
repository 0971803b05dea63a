/**
 * Replaces NUL and lone surrogates, which occur in untrusted content and which neither database can store.
 */
export function sanitizeSqlParameter(parameter: unknown): unknown {
  return typeof parameter === 'string' ? parameter.toWellFormed().replaceAll('\0', '\uFFFD') : parameter;
}
