import type { Catalog } from '../catalog';
import type { CatalogTool } from '../catalog-tool';
import { type Readings, readQuery } from './query-terms';
import type { SearchIndex } from './search-index';

/** The tools that best match a query, best first. A catalog is indexed on its first search. */
export async function searchTools(
  catalog: Catalog,
  query: string,
  isWanted: (tool: CatalogTool) => boolean,
  limit: number,
): Promise<CatalogTool[]> {
  const { tools } = catalog;
  const index = await catalog.searchIndex();
  const scores = new Float32Array(tools.length);
  for (const readings of readQuery(query, index)) {
    addScores(scores, matchesOf(readings, index, tools.length));
  }

  const best = bestRows(scores, limit, (row) => isWanted(tools[row]!)).map((row) => tools[row]!);
  const named = catalog.find(query);
  return named && isWanted(named) ? [...new Set([named, ...best])].slice(0, limit) : best;
}

/** How well each tool matches one word, from 0 to 1, by its own texts or by its server's. */
function matchesOf(readings: Readings, index: SearchIndex, toolCount: number): Float32Array {
  const { starts, rows, weights, serverStarts } = index;
  const matches = new Float32Array(toolCount + serverStarts.length - 1);
  for (const [id, closeness] of readings) {
    for (let at = starts[id]!; at < starts[id + 1]!; at++) {
      const row = rows[at]!;
      matches[row] = Math.max(matches[row]!, closeness * weights[at]!);
    }
  }
  matches.subarray(toolCount).forEach((match, server) => {
    if (match === 0) return;
    for (let row = serverStarts[server]!; row < serverStarts[server + 1]!; row++) {
      matches[row] = Math.max(matches[row]!, match);
    }
  });
  return matches;
}

/** As in BM25, a word counts for more the fewer tools match it. */
function addScores(scores: Float32Array, matches: Float32Array): void {
  let total = 0;
  for (let row = 0; row < scores.length; row++) total += matches[row]!;
  const rarity = Math.log(1 + scores.length / (1 + total));
  for (let row = 0; row < scores.length; row++) scores[row]! += rarity * matches[row]!;
}

/** Keeps only the best so far in order, since sorting thousands of matches would take longer. */
function bestRows(scores: Float32Array, limit: number, isWanted: (row: number) => boolean) {
  const best: number[] = [];
  let toBeat = 0;
  for (let row = 0; row < scores.length; row++) {
    const score = scores[row]!;
    if (score <= toBeat || !isWanted(row)) continue;
    best.splice(best.findLastIndex((other) => scores[other]! >= score) + 1, 0, row);
    if (best.length > limit) best.pop();
    if (best.length === limit) toBeat = scores[best.at(-1)!]!;
  }
  return best;
}
