import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { entryOf } from '../../core/common/collections';
import { CACHE_SHARES } from '../../core/memory/cache-shares';
import { MemoryBudget } from '../../core/memory/memory-budget';
import type { ToolList } from '../catalog/tool-list';

/** In bytes of heap. */
const VERSION_SIZE = 90;

/** The versions in a tool list, as a set that all the sessions with the same tools share. */
@Injectable()
export class VersionSets {
  private readonly sets: LRUCache<string, ReadonlySet<string>>;

  constructor({ cacheBytes }: MemoryBudget) {
    this.sets = new LRUCache({
      maxSize: Math.floor(cacheBytes * CACHE_SHARES.versionSets),
      sizeCalculation: (versions) => (versions.size + 2) * VERSION_SIZE,
    });
  }

  of({ hash, tools }: ToolList): ReadonlySet<string> {
    return entryOf(this.sets, hash, () => new Set(tools.map((tool) => tool.version)));
  }
}
