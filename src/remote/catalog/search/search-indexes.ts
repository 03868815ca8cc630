import AsyncLock from 'async-lock';
import { LRUCache } from 'lru-cache';
import type { CatalogTool } from '../catalog-tool';
import { type SearchIndex, indexOf } from './search-index';

const SMALL_CATALOG = 500;

interface Slot {
  index?: Promise<SearchIndex>;
}

/** The indexes of the catalogs that were searched last, within a number of bytes of heap. */
export class SearchIndexes {
  /** The cache holds only the slots, so that an index does not keep its catalog in memory. */
  private readonly slots = new WeakMap<readonly CatalogTool[], Slot>();
  private readonly cache: LRUCache<Slot, true>;
  private readonly locks = new AsyncLock({ maxPending: Infinity });
  private readonly maxSize: number;

  constructor(maxSize: number) {
    this.maxSize = Math.floor(maxSize);
    this.cache = new LRUCache({ maxSize: this.maxSize, dispose: (_, slot) => delete slot.index });
  }

  of(tools: readonly CatalogTool[]): Promise<SearchIndex> {
    const slot = this.slots.get(tools) ?? {};
    this.slots.set(tools, slot);
    this.cache.get(slot);
    return (slot.index ??= this.make(tools, slot));
  }

  private async make(tools: readonly CatalogTool[], slot: Slot): Promise<SearchIndex> {
    // An index counts only once it is finished, so those that may be large are made one at a time.
    const build = () => indexOf(tools, this.maxSize);
    const index = await (tools.length > SMALL_CATALOG ? this.locks.acquire('', build) : build());
    this.cache.set(slot, true, { size: Math.min(index.size + 1, this.maxSize) });
    return index;
  }
}
