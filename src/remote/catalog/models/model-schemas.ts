import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { entryOf } from '../../../core/common/collections';
import type { JsonObject } from '../../../core/common/json/json';
import { CACHE_SHARES } from '../../../core/memory/cache-shares';
import { heldSize } from '../../../core/memory/held-size';
import { MemoryBudget } from '../../../core/memory/memory-budget';
import type { CatalogTool } from '../catalog-tool';
import { schemaForModel } from './model-schema';

/** In bytes of heap, for a key and its place in the cache. */
const ENTRY_SIZE = 200;

/**
 * Keeps each tool's schema for models by the tool's version, so all catalogs with that tool share
 * it.
 */
@Injectable()
export class ModelSchemas {
  /** As text, which is smaller than the objects and quicker to copy. */
  private readonly texts: LRUCache<string, string>;

  constructor({ cacheBytes }: MemoryBudget) {
    this.texts = new LRUCache({
      maxSize: Math.ceil(cacheBytes * CACHE_SHARES.modelSchemas),
      sizeCalculation: (text) => heldSize(text) + ENTRY_SIZE,
    });
  }

  /** A copy, which the caller may change. */
  of({ definition, version, maskedHash }: CatalogTool, provider?: string): JsonObject {
    const variant = provider === 'gemini' ? provider : 'any';
    const rewrite = () => JSON.stringify(schemaForModel(definition.inputSchema, variant));
    return JSON.parse(
      entryOf(this.texts, `${variant} ${maskedHash ?? version}`, rewrite),
    ) as JsonObject;
  }
}
