import SearchableMap from 'minisearch/SearchableMap';
import type { TimeSlices } from '../../../core/common/time-slices';
import type { TermTable } from './term-table';

/** For each term of a catalog, the rows that have it. The servers' rows follow those of the tools. */
export interface SearchIndex {
  /** Each term's id. It also finds terms by their start, or despite a typo. */
  terms: SearchableMap<number>;
  /** Where each term's uses start in `rows` and `weights`, and at last where they all end. */
  starts: Uint32Array;
  rows: Uint32Array;
  weights: Float32Array;
  /** Where each server's tools start among the catalog's, and at last where they all end. */
  serverStarts: number[];
  /** The bytes of memory that it takes. */
  size: number;
}

/** Sorts a table's uses by term instead of by row. */
export async function indexOf(
  table: TermTable,
  serverStarts: number[],
  slices: TimeSlices,
): Promise<SearchIndex> {
  const { termIds, rowEnds, size } = table;
  const terms = new SearchableMap<number>();
  await slices.each(table.terms.entries(), ([id, term]) => terms.set(term, id));

  const starts = new Uint32Array(table.terms.length + 1);
  for (let at = 0; at < termIds.length; at++) starts[termIds[at]! + 1]!++;
  for (let id = 1; id < starts.length; id++) starts[id]! += starts[id - 1]!;

  const next = starts.slice();
  const rows = new Uint32Array(termIds.length);
  const weights = new Float32Array(termIds.length);
  await slices.each(rowEnds.keys(), (row) => {
    for (let at = rowEnds[row - 1] ?? 0; at < rowEnds[row]!; at++) {
      const place = next[termIds[at]!]!++;
      rows[place] = row;
      weights[place] = table.weights[at]!;
    }
  });
  return { terms, starts, rows, weights, serverStarts, size };
}
