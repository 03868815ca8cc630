import { Injectable } from '@nestjs/common';
import { contentHash, deepFreeze } from '../../core/common/json/json';
import { Database, type Sql, type Transaction } from '../../core/database/database';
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

  constructor(private readonly database: Database) {}

  async load(
    hashes: (string | null)[],
    sql: Sql = this.database,
  ): Promise<Map<string | null, ToolList>> {
    const lists = new Map<string | null, ToolList>();
    const missing = [...new Set(hashes)].filter((hash) => {
      const list = hash === null ? undefined : this.held.get(hash)?.deref();
      if (list) lists.set(hash, list);
      return hash !== null && !list;
    });
    if (missing.length === 0) return lists;

    const rows = await sql.query<{ hash: string; tools: string }>(
      'SELECT hash, tools FROM mcp.tool_lists WHERE hash = ANY($1)',
      [missing],
    );
    for (const { hash, tools } of rows) {
      lists.set(hash, this.held.get(hash)?.deref() ?? this.hold(hash, tools));
    }
    return lists;
  }

  /** Touching a list that is already there keeps the clean-up from deleting it meanwhile. */
  async store(tx: Transaction, lists: ToolList[]): Promise<void> {
    const byHash = new Map(lists.map((list) => [list.hash, list.tools]));
    if (byHash.size === 0) return;
    // In one order everywhere, against deadlocks. As parameters of their own, since an array would
    // have to be escaped and parsed.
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
