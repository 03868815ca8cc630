import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { entryOf } from '../../core/common/collections';
import type { ToolList } from '../catalog/tool-list.repository';

/** The versions in a tool list, as a set that all the sessions with the same tools share. */
@Injectable()
export class VersionSets {
  private readonly sets = new LRUCache<string, ReadonlySet<string>>({ max: 200 });

  of({ hash, tools }: ToolList): ReadonlySet<string> {
    return entryOf(this.sets, hash, () => new Set(tools.map((tool) => tool.version)));
  }
}
