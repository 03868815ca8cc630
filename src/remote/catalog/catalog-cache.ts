import { LRUCache } from 'lru-cache';
import { entryOf } from '../../core/common/collections';
import type { CatalogSize } from './catalog-limit';

export interface CachedCatalog {
  size: CatalogSize;
  /** Lets go of the catalog. */
  onDrop(): void;
}

const MAX_CATALOGS = 20_000;

/**
 * Drops the least recently used catalogs when all together take too much of the heap. A list that
 * several of them share counts once.
 */
export class CatalogCache {
  /** By hash, how many cached catalogs have each list. */
  private readonly listUses = new Map<string, { count: number }>();
  private total = 0;
  private readonly catalogs = new LRUCache<CachedCatalog, true>({
    max: MAX_CATALOGS,
    dispose: (_, catalog) => {
      this.count(catalog.size, -1);
      catalog.onDrop();
    },
  });

  constructor(private readonly limit: number) {}

  add(catalog: CachedCatalog): void {
    this.catalogs.set(catalog, true);
    this.count(catalog.size, 1);
    while (this.total > this.limit && this.catalogs.size > 1) this.catalogs.pop();
  }

  noteUse(catalog: CachedCatalog): void {
    this.catalogs.get(catalog);
  }

  drop(catalog: CachedCatalog): void {
    this.catalogs.delete(catalog);
  }

  private count({ own, lists }: CatalogSize, change: 1 | -1): void {
    this.total += change * own;
    for (const [hash, size] of lists) {
      const uses = entryOf(this.listUses, hash, () => ({ count: 0 }));
      if (uses.count === 0) this.total += size;
      uses.count += change;
      if (uses.count > 0) continue;
      this.total -= size;
      this.listUses.delete(hash);
    }
  }
}
