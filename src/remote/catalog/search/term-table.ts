// What a table or the index made from it takes of the heap, in bytes: for itself, for a row, for a
// term, and for each use of a term.
const TABLE_SIZE = 1500;
const ROW_SIZE = 20;
const TERM_SIZE = 330;
const USE_SIZE = 12;

/** The weighted terms of some tools or servers, one row for each. */
export interface TermTable {
  terms: string[];
  /** Where each row's uses end in `termIds` and `weights`. */
  rowEnds: Uint32Array;
  termIds: Uint32Array;
  weights: Float32Array;
  /** The bytes of memory that it takes. */
  size: number;
}

/**
 * Fills a table row by row. Where all the terms would not fit in `maxSize` bytes, each row gets its
 * part of the room, and its terms go in as far as they fit.
 */
export class TermTableWriter {
  private readonly ids = new Map<string, number>();
  private readonly rowEnds: number[] = [];
  private readonly termIds: number[] = [];
  private readonly weights: number[] = [];
  private size = TABLE_SIZE;

  constructor(
    private readonly rowCount: number,
    private readonly maxSize: number,
  ) {
    this.size += rowCount * ROW_SIZE;
  }

  addRow(weights: ReadonlyMap<string, number>): void {
    weights.forEach((weight, term) => this.use(term, weight));
    this.rowEnds.push(this.termIds.length);
  }

  copyRow({ terms, rowEnds, termIds, weights }: TermTable, row: number): void {
    for (let at = rowEnds[row - 1] ?? 0; at < rowEnds[row]!; at++) {
      this.use(terms[termIds[at]!]!, weights[at]!);
    }
    this.rowEnds.push(this.termIds.length);
  }

  finish(): TermTable {
    return {
      terms: [...this.ids.keys()],
      rowEnds: new Uint32Array(this.rowEnds),
      termIds: new Uint32Array(this.termIds),
      weights: new Float32Array(this.weights),
      size: this.size,
    };
  }

  private use(term: string, weight: number): void {
    // The first rows bring most of the new terms, so they may draw on a quarter of all the room.
    const room = this.maxSize * (0.25 + (0.75 * (this.rowEnds.length + 1)) / this.rowCount);
    let id = this.ids.get(term);
    const growth = id === undefined ? TERM_SIZE + USE_SIZE : USE_SIZE;
    if (this.size + growth > room) return;
    this.size += growth;
    if (id === undefined) this.ids.set(detached(term), (id = this.ids.size));
    this.termIds.push(id);
    this.weights.push(weight);
  }
}

/** V8 keeps a substring of 13 characters or more as a view, which holds the whole text in memory. */
function detached(term: string): string {
  return term.length < 13 ? term : Buffer.from(term).toString();
}
