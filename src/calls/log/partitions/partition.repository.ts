import { Injectable } from '@nestjs/common';
import { Database, type Sql, sqlState } from '../../../core/database/database';
import { firstIdAt, timeOfId } from '../../../core/database/history';
import { type Period, missingPeriods } from './partition-plan';

export const PARTITIONED_TABLES = ['calls', 'call_payloads'] as const;
export type PartitionedTable = (typeof PARTITIONED_TABLES)[number];

const LOCK_NOT_AVAILABLE = '55P03';
/** The default partition has rows of that period. */
const CHECK_VIOLATION = '23514';
/** Another replica has just added or dropped it. */
const DONE_BY_ANOTHER = ['42P07', '42P17', '42P01'];
const ATTEMPTS = 3;

/** The partitions of the call log and of its payloads. A change that cannot get its lock is left for the next run. */
@Injectable()
export class PartitionRepository {
  constructor(private readonly database: Database) {}

  /** Oldest first, without the default one. */
  async list(
    table: PartitionedTable,
    sql: Sql = this.database,
  ): Promise<(Period & { name: string })[]> {
    const rows = await sql.query<{ name: string; bounds: string | null }>(
      `SELECT relname AS name, pg_get_expr(relpartbound, 0) AS bounds
       FROM pg_inherits JOIN pg_class ON oid = inhrelid WHERE inhparent = $1::regclass`,
      [`mcp.${table}`],
    );
    return rows
      .flatMap(({ name, bounds }) => {
        const [to, from = 0] = (bounds?.match(/[0-9a-f-]{36}/g) ?? []).map(timeOfId).toReversed();
        return to === undefined ? [] : [{ name, from, to }];
      })
      .toSorted((a, b) => a.from - b.from);
  }

  async addAhead(table: PartitionedTable, retention: number): Promise<void> {
    for (const { from, to } of missingPeriods(await this.list(table), retention, Date.now())) {
      if (!(await this.change('SELECT mcp.add_partition($1, $2, $3)', [table, from, to]))) return;
    }
  }

  async dropBefore(table: PartitionedTable, time: number): Promise<void> {
    for (const { name, to } of await this.list(table)) {
      if (to > time || !(await this.change('SELECT mcp.drop_partition($1, $2)', [table, name])))
        return;
    }
  }

  /**
   * The tenants that have rows in a period. It jumps through the primary key from tenant to tenant.
   * The jumps cover whole partitions, since a narrower range would make each one read rows to skip them.
   */
  async tenantsIn(
    table: PartitionedTable,
    { from, to }: Period,
    sql: Sql = this.database,
  ): Promise<string[]> {
    const touched = (await this.list(table, sql)).filter((one) => one.from < to && one.to > from);
    const wide = [Math.min(from, touched[0]?.from ?? from), Math.max(to, touched.at(-1)?.to ?? to)];
    const next = `SELECT min(tenant_id) FROM mcp.${table} WHERE id >= $1 AND id < $2`;
    const rows = await sql.query<{ name: string }>(
      `WITH RECURSIVE tenants (name) AS (
         (${next}) UNION ALL SELECT (${next} AND tenant_id > name) FROM tenants WHERE name IS NOT NULL)
       SELECT name FROM tenants, LATERAL (
         SELECT FROM mcp.${table} WHERE tenant_id = name AND id >= $3 AND id < $4 ORDER BY id LIMIT 1) AS found`,
      [...wide, from, to].map(firstIdAt),
    );
    return rows.map(({ name }) => name);
  }

  /** Returns whether to go on with the next partition. */
  private async change(statement: string, parameters: unknown[]): Promise<boolean> {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      try {
        await this.database.query(statement, parameters);
        return true;
      } catch (error) {
        const state = sqlState(error) ?? '';
        if (state === CHECK_VIOLATION) return true;
        if (DONE_BY_ANOTHER.includes(state)) return false;
        if (state !== LOCK_NOT_AVAILABLE) throw error;
      }
    }
    return false;
  }
}
