import type { Database } from './database';
import { type MoreRows, type RowCounts, readContents, writeContents } from './table-rows';

/** Copies every row into an empty database, all or nothing, and leaves the source as it was. */
export function copyDatabase(
  source: Database,
  target: Database,
  more?: MoreRows,
): Promise<RowCounts> {
  return writeContents(target, (write) => readContents(source, write, more));
}
