import AsyncLock from 'async-lock';
import { LRUCache } from 'lru-cache';
import { textHash } from '../../../core/common/json/json';
import { TimeSlices } from '../../../core/common/time-slices';
import type { CatalogServer, CatalogTool } from '../catalog-tool';
import { type SearchIndex, indexOf } from './search-index';
import { TermReader } from './search-words';
import { type TermTable, TermTableWriter } from './term-table';
import { weighServer, weighTool } from './term-weights';

const SMALL_CATALOG = 500;

/** What is indexed of a catalog. Its tools are the code tools, and then each server's in turn. */
interface Contents {
  tools: readonly CatalogTool[];
  servers: ReadonlyMap<string, CatalogServer>;
}

interface Slot {
  index?: Promise<SearchIndex>;
}

/**
 * The indexes of the catalogs that were searched last, within a number of bytes of heap. Reading
 * tools' texts is most of the work, so each server's table of terms is kept too, by the hash of its
 * tools. A catalog that follows a change, or another tenant's with the same server, reuses it.
 */
export class SearchIndexes {
  /** The cache holds only the slots, so that an index does not keep its catalog in memory. */
  private readonly slots = new WeakMap<Contents, Slot>();
  private readonly cache: LRUCache<Slot | string, TermTable | true>;
  private readonly locks = new AsyncLock({ maxPending: Infinity });
  private readonly maxSize: number;

  constructor(maxSize: number) {
    this.maxSize = Math.floor(maxSize);
    this.cache = new LRUCache({
      maxSize: this.maxSize,
      dispose: (_, key) => typeof key === 'object' && delete key.index,
    });
  }

  of(catalog: Contents): Promise<SearchIndex> {
    const slot = this.slots.get(catalog) ?? {};
    this.slots.set(catalog, slot);
    this.cache.get(slot);
    return (slot.index ??= this.make(catalog, slot));
  }

  private async make(catalog: Contents, slot: Slot): Promise<SearchIndex> {
    // An index counts only once it is finished, so those that may be large are made one at a time.
    const build = () => this.build(catalog);
    const isLarge = catalog.tools.length > SMALL_CATALOG;
    const index = await (isLarge ? this.locks.acquire('', build) : build());
    this.cache.set(slot, true, { size: Math.min(index.size, this.maxSize) });
    return index;
  }

  private async build({ tools, servers }: Contents): Promise<SearchIndex> {
    const [slices, reader] = [new TimeSlices(), new TermReader()];
    const entries = [...servers.values()].filter((entry) => entry.tools.length > 0);
    const codeTools = tools.filter((tool) => !tool.source);
    const writer = new TermTableWriter(tools.length + entries.length, this.maxSize);

    const serverStarts: number[] = [];
    for (const list of [codeTools, ...entries.map((entry) => entry.tools)]) {
      const table = await this.tableOf(list, reader, slices);
      await slices.each(list.keys(), (row) => writer.copyRow(table, row));
      serverStarts.push((serverStarts.at(-1) ?? 0) + list.length);
    }
    await slices.each(entries, ({ server }) => writer.addRow(weighServer(server, reader)));
    return indexOf(writer.finish(), serverStarts, slices);
  }

  private async tableOf(tools: readonly CatalogTool[], reader: TermReader, slices: TimeSlices) {
    // A definition with a masked token has other words than the one that was listed.
    const versions = tools.map(({ maskedHash, version }) => maskedHash ?? version);
    const key = textHash(versions.join());
    const known = this.cache.get(key);
    if (typeof known === 'object') return known;

    const writer = new TermTableWriter(tools.length, this.maxSize);
    await slices.each(tools, (tool) => writer.addRow(weighTool(tool, reader)));
    const table = writer.finish();
    this.cache.set(key, table, { size: table.size });
    return table;
  }
}
