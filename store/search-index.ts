import { createHash } from 'node:crypto';
import { sql } from 'kysely';
import { type Db, isSqlite } from './database.ts';
import type { SearchableTable } from './schema/memories.ts';

/** The prefix isolates scopes: a search never reads, and is never ranked by, another scope's entries. */
function prefixTermsWithScope(scope: string, terms: readonly string[]): string[] {
  const prefix = createHash('sha256').update(scope).digest('hex').slice(0, 8);
  return terms.map((term) => prefix + term);
}

/** Returns the value for the `terms` column of a searchable table. */
export function buildIndexEntry(scope: string, terms: readonly string[]): string {
  return prefixTermsWithScope(scope, terms).join(' ');
}

/** Loads the row IDs for each of `terms` from the index. The only dialect-specific part of search. */
async function loadPostingLists(
  db: Db,
  table: SearchableTable,
  terms: readonly string[],
): Promise<number[][]> {
  const index = sql.table(`${table}Index`);
  const termsJson = JSON.stringify(terms);
  const query = isSqlite(db)
    ? sql<{ ids: string | null }>`
        select (select group_concat(rowid) from ${index} where ${index} match '"' || value || '"') as ids
        from json_each(${termsJson}) order by key`
    : sql<{ ids: string | null }>`
        select (
          select string_agg(id::text, ',') from ${sql.table(table)}
          where array_to_tsvector(string_to_array(terms, ' ')) @@ quote_literal(value)::tsquery
        ) as ids
        from json_array_elements_text(${termsJson}::json) with ordinality as requested (value, ordinal) order by ordinal`;
  const { rows } = await query.execute(db);
  return rows.map(({ ids }) => JSON.parse(`[${ids ?? ''}]`));
}

export interface IndexQuery {
  readonly table: SearchableTable;
  readonly scope: string;
  readonly terms: readonly string[];
  /** A term that every result must contain. It does not affect the score. */
  readonly requiredTerm?: string;
}

/** Returns the top `limit` scores by row ID. Rarer terms weigh more, and newer rows win ties. */
export async function rankMatches(
  db: Db,
  { table, scope, terms, requiredTerm }: IndexQuery,
  limit: number,
): Promise<Map<number, number>> {
  const postingLists = await loadPostingLists(
    db,
    table,
    prefixTermsWithScope(scope, requiredTerm ? [...terms, requiredTerm] : terms),
  );
  const allowedIds = requiredTerm ? new Set(postingLists.pop()) : undefined;
  const total = postingLists.reduce((sum, ids) => sum + ids.length, 0);
  const scores = new Map<number, number>();
  for (const ids of postingLists) {
    const weight = Math.log(1 + total / ids.length);
    for (const id of ids) if (allowedIds?.has(id) ?? true) scores.set(id, (scores.get(id) ?? 0) + weight);
  }
  const minScore = Float64Array.from(scores.values()).sort().at(-limit) ?? 0;
  const topScores = [...scores].filter(([, score]) => score >= minScore);
  return new Map(topScores.sort((a, b) => b[1] - a[1] || b[0] - a[0]).slice(0, limit));
}
