import { Injectable } from '@nestjs/common';
import { HOST } from '../../core/common/caller';
import { Database, type Sql, columnsOf } from '../../core/database/database';
import type { ListSize } from './tool-list';

/** An outline's bytes of heap for each byte of its text. */
const OUTLINE_FACTOR = 3;
const SIZE_COLUMNS = `hash, size, ${OUTLINE_FACTOR} * octet_length(outline) AS "outlineSize"`;

export interface ToolListRow {
  hash: string;
  tools: string;
  size: number;
  outline: string;
}

/** A list that an earlier version stored. Only the length of its text is known. */
export interface UnmeasuredList {
  hash: string;
  size: null;
  bytes: number;
}

/**
 * Tool lists by the hash of their content, stored once however many tenants register the same
 * server.
 */
@Injectable()
export class ToolListRepository {
  constructor(private readonly database: Database) {}

  /** This reads no list, since PostgreSQL stores the length of a text beside it. */
  sizes(hashes: string[], sql: Sql = this.database): Promise<(ListSize | UnmeasuredList)[]> {
    return sql.query(
      `SELECT ${SIZE_COLUMNS}, octet_length(tools) AS bytes FROM mcp.tool_lists WHERE hash = ANY($1)`,
      [hashes],
    );
  }

  /** The most that these owners' servers can add to a catalog. Infinity if a list is unmeasured. */
  async totalSize(tenantId: string, owners: string[]): Promise<number> {
    const [row] = await this.database.query<{ total: number | null }>(
      `SELECT sum(coalesce(t.size + ${OUTLINE_FACTOR} * octet_length(t.outline), 'Infinity')) AS total
       FROM (
         SELECT list_hash AS hash FROM mcp.listings WHERE tenant_id IN ($1, '${HOST}') AND owner = ANY($2) AND serving
         UNION ALL SELECT pinned_list_hash FROM mcp.server_definitions WHERE tenant_id = $1
       ) used JOIN mcp.tool_lists t USING (hash)`,
      [tenantId, owners],
    );
    return row?.total ?? 0;
  }

  texts(column: 'tools' | 'outline', hashes: string[], sql: Sql = this.database) {
    return sql.query<{ hash: string; text: string }>(
      `SELECT hash, ${column} AS text FROM mcp.tool_lists WHERE hash = ANY($1)`,
      [hashes],
    );
  }

  /**
   * A list that is already stored gets a new `stored_at`, so that the clean-up does not delete it
   * now.
   */
  async store(rows: ToolListRow[], sql: Sql = this.database): Promise<void> {
    if (rows.length === 0) return;
    // Sorting the rows prevents deadlocks between replicas. Each list is a parameter of its own,
    // because an array of such large texts would have to be escaped and parsed again.
    const sorted = rows.toSorted((a, b) => (a.hash < b.hash ? -1 : 1));
    const values = sorted.map(
      (_, row) => `(${[1, 2, 3, 4].map((at) => `$${4 * row + at}`).join()})`,
    );
    await sql.query(
      `INSERT INTO mcp.tool_lists (hash, tools, size, outline) VALUES ${values.join()}
       ON CONFLICT (hash) DO UPDATE SET stored_at = now()`,
      sorted.flatMap(({ hash, tools, size, outline }) => [hash, tools, size, outline]),
    );
  }

  storeMeasures(rows: Omit<ToolListRow, 'tools'>[], sql: Sql = this.database): Promise<ListSize[]> {
    if (rows.length === 0) return Promise.resolve([]);
    return sql.query(
      `UPDATE mcp.tool_lists SET size = new_size, outline = new_outline
       FROM unnest($1::text[], $2::float8[], $3::text[]) AS measured (of_hash, new_size, new_outline)
       WHERE hash = of_hash RETURNING ${SIZE_COLUMNS}`,
      columnsOf(rows.map(({ hash, size, outline }) => [hash, size, outline])),
    );
  }
}
