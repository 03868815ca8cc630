import { Injectable } from '@nestjs/common';
import {
  PARTITIONED_TABLES,
  type PartitionedTable,
} from '../../calls/log/partitions/partition.repository';
import { Database } from '../../core/database/database';
import { keepUp } from '../../core/database/embedded/upkeep';
import { firstIdAt } from '../../core/database/history';

/** Small enough that each delete holds its locks, or the embedded database, only for a moment. */
const BATCH = 2000;

export type History = 'approvals' | 'audit';

/** Deletes in batches. Each method returns whether there may be more to delete. */
@Injectable()
export class HousekeepingRepository {
  constructor(private readonly database: Database) {}

  /**
   * Finds the tenants that have rows older than `time`. It jumps through the primary key, and reads
   * only the oldest row of each tenant.
   */
  async tenantsWithRowsBefore(table: History, time: number): Promise<string[]> {
    const first = `SELECT tenant_id, id FROM mcp.${table}`;
    const rows = await this.database.query<{ tenant_id: string }>(
      `WITH RECURSIVE oldest AS (
         (${first} ORDER BY tenant_id, id LIMIT 1) UNION ALL
         SELECT next.* FROM oldest, LATERAL
           (${first} WHERE tenant_id > oldest.tenant_id ORDER BY tenant_id, id LIMIT 1) AS next
       ) SELECT tenant_id FROM oldest WHERE id < $1`,
      [firstIdAt(time)],
    );
    return rows.map((row) => row.tenant_id);
  }

  deleteBefore(
    table: History | PartitionedTable,
    tenantId: string,
    time: number,
  ): Promise<boolean> {
    const isClosed = table === 'approvals' ? `(status = 'used' OR expires_at <= now())` : 'true';
    const condition = `tenant_id = $1 AND id < $2 AND ${isClosed}`;
    return this.deleteBatch(table, condition, [tenantId, firstIdAt(time)], 'ORDER BY id');
  }

  /**
   * Deletes the tool lists that nothing refers to. Those of the last minute are kept, since a list
   * is stored just before it is referred to.
   */
  deleteUnusedToolLists(): Promise<boolean> {
    return this.deleteBatch(
      'tool_lists',
      `stored_at < now() - interval '1 minute'
       AND NOT EXISTS (SELECT FROM mcp.listings WHERE list_hash = hash)
       AND NOT EXISTS (SELECT FROM mcp.server_definitions WHERE pinned_list_hash = hash)`,
    );
  }

  deleteRollupsBefore(time: number): Promise<boolean> {
    return this.deleteBatch('usage_rollups', 'at + span <= $1', [Math.floor(time)]);
  }

  /** The day's grace is for a replica whose clock is behind. */
  deleteEndedQuotaUse(): Promise<boolean> {
    return this.deleteBatch('quota_use', `ends_at < now() - interval '1 day'`);
  }

  /**
   * The tables that hold tenants' data. They are read from the schema, so that a table added later
   * cannot be forgotten.
   */
  async tenantTables(): Promise<string[]> {
    const rows = await this.database.query<{ name: string }>(
      `SELECT quote_ident(relname) AS name FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
       WHERE relnamespace = 'mcp'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition AND attname = 'tenant_id' ORDER BY 1`,
    );
    return rows.map(({ name }) => name);
  }

  deleteOfTenant(table: string, tenantId: string): Promise<boolean> {
    return this.deleteBatch(table, 'tenant_id = $1', [tenantId]);
  }

  /** Lets new rows take the place of deleted ones. A PostgreSQL server does so by itself. */
  reclaimSpace(): Promise<void> {
    return keepUp(this.database);
  }

  private async deleteBatch(table: string, condition: string, parameters?: unknown[], order = '') {
    const take = `LIMIT ${BATCH} FOR UPDATE SKIP LOCKED`;
    // A `ctid` names a row in every partition, so those tables go by id, within the tenant that their condition names.
    const statement = PARTITIONED_TABLES.some((name) => name === table)
      ? `WITH batch AS (SELECT ARRAY(SELECT id FROM mcp.${table} WHERE ${condition} ORDER BY id ${take}) AS ids)
         DELETE FROM mcp.${table} WHERE ${condition} AND id = ANY((SELECT ids FROM batch)::uuid[])
           AND id BETWEEN (SELECT ids[1] FROM batch) AND (SELECT ids[cardinality(ids)] FROM batch)`
      : `DELETE FROM mcp.${table} WHERE ctid = ANY(ARRAY(SELECT ctid FROM mcp.${table} WHERE ${condition} ${order} ${take}))`;
    const deleted = await this.database.query(`${statement} RETURNING 1`, parameters);
    return deleted.length === BATCH;
  }
}
