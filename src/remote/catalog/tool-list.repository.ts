import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Any, type Repository } from 'typeorm';
import { contentHash, deepFreeze } from '../../core/common/json/json';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database, type Sql, type Transaction } from '../../core/database/database';
import { StoredToolList } from './stored-tool-list.entity';
import type { ListedTool } from './tool-checks';

export interface ToolList {
  hash: string;
  tools: readonly ListedTool[];
}

export function toolList(tools: readonly ListedTool[]): ToolList {
  return { hash: contentHash(tools.map((tool) => tool.version)), tools };
}

/**
 * Tool lists by the hash of their content: stored once and held in memory once, however many
 * tenants register the same server. A list stays in memory while some catalog uses it.
 */
@Injectable()
export class ToolListRepository {
  private readonly held = new Map<string, WeakRef<ToolList>>();
  private readonly collected = new FinalizationRegistry<string>((hash) => {
    if (!this.held.get(hash)?.deref()) this.held.delete(hash);
  });

  constructor(
    @InjectRepository(StoredToolList, DATA_SOURCE)
    private readonly stored: Repository<StoredToolList>,
    private readonly database: Database,
  ) {}

  async load(
    hashes: (string | null)[],
    sql: Sql = this.database,
  ): Promise<Map<string | null, ToolList>> {
    const lists = new Map<string | null, ToolList>();
    const missing = [...new Set(hashes)].filter((hash): hash is string => {
      const list = hash === null ? undefined : this.held.get(hash)?.deref();
      if (list) lists.set(hash, list);
      return hash !== null && !list;
    });
    if (missing.length === 0) return lists;

    const rows = await sql.using(this.stored, (stored) => stored.findBy({ hash: Any(missing) }));
    for (const { hash, tools } of rows) {
      lists.set(hash, this.held.get(hash)?.deref() ?? this.hold(hash, tools));
    }
    return lists;
  }

  /** A list that is already stored gets a new `stored_at`, so that the clean-up does not delete it now. */
  async store(tx: Transaction, lists: ToolList[]): Promise<void> {
    const byHash = new Map(lists.map((list) => [list.hash, list.tools]));
    if (byHash.size === 0) return;
    // Sorting the rows prevents deadlocks between replicas. Each list is a parameter of its own,
    // because an array of such large texts would have to be escaped and parsed again.
    const hashes = [...byHash.keys()].sort();
    const rows = hashes.map((_, index) => `($${2 * index + 1}, $${2 * index + 2})`);
    await tx.query(
      `INSERT INTO mcp.tool_lists (hash, tools) VALUES ${rows.join()}
       ON CONFLICT (hash) DO UPDATE SET stored_at = now()`,
      hashes.flatMap((hash) => [hash, JSON.stringify(byHash.get(hash))]),
    );
  }

  private hold(hash: string, json: string): ToolList {
    const list = deepFreeze({ hash, tools: JSON.parse(json) as ListedTool[] });
    this.held.set(hash, new WeakRef(list));
    this.collected.register(list, hash);
    return list;
  }
}
