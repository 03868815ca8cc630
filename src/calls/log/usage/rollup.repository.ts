import { Injectable } from '@nestjs/common';
import { DAY, MINUTE } from '../../../core/common/duration';
import { Database, type Sql } from '../../../core/database/database';
import { firstIdAt } from '../../../core/database/history';
import type { Period } from '../partitions/partition-plan';
import { PartitionRepository } from '../partitions/partition.repository';
import { CALL_SUMS, FOR_SHORT_RANGES, SUMS } from './call-sums';
import { BIN, HISTOGRAM } from './histogram';
import { QUARTER, SPANS, withoutQuarters } from './rollup-cover';

const LOCK = 'usage';

const COVERAGE = 'SELECT since::float8 AS "from", until::float8 AS "to" FROM mcp.usage_coverage';

/**
 * The time up to which calls can be summed up. A write adds no row to `usage_pending` for a call that
 * began less than a minute before its transaction, so this stays two minutes behind the oldest
 * transaction that is still writing calls.
 */
const SETTLED = `SELECT (extract(epoch FROM least(now(), min(xact_start))) * 1000)::float8 - ${2 * MINUTE} AS time
  FROM pg_locks JOIN pg_stat_activity USING (pid)
  WHERE relation = 'mcp.calls'::regclass AND mode = 'RowExclusiveLock' AND datname = current_database()`;

/** Marks each quarter of an hour that has calls as pending. It jumps through the index from one to the next. */
const NOTE_QUARTERS = `
  WITH RECURSIVE quarters (tenant, at) AS (
    SELECT unnest($1::text[]), $2::bigint - ${QUARTER}
    UNION ALL
    SELECT tenant, mcp.quarter_of(id) FROM quarters, LATERAL (
      SELECT id FROM mcp.calls WHERE tenant_id = tenant AND id >= mcp.first_id_at(at + ${QUARTER})
        AND id >= mcp.first_id_at($2) AND id < mcp.first_id_at($3) ORDER BY id LIMIT 1) AS next)
  INSERT INTO mcp.usage_pending (tenant_id, at) SELECT * FROM quarters WHERE at >= $2`;

const LEVELS = Object.entries(SPANS).flatMap(([grain, spans]) =>
  spans.map((span) => `('${grain}', ${span})`),
);

/**
 * Sums the quarters up afresh, and adds the difference from their stored sums to the rollups of every level.
 * A server's rollups keep the tool of a call that has no server, since that tells from whom it is hidden.
 */
const ROLL_UP = `
  WITH quarters AS (
    SELECT * FROM unnest($1::text[], $2::bigint[]) AS given (tenant, quarter)
  ), taken AS (
    DELETE FROM mcp.usage_pending USING quarters WHERE tenant_id = tenant AND at = quarter
  ), bins AS (
    SELECT tenant, quarter, minute, sums.* FROM quarters, generate_series(quarter, quarter + ${QUARTER - 1}, ${MINUTE}) AS minute, LATERAL (
      SELECT coalesce(server, '') AS server, tool, is_personal, ${BIN} AS bin, ${CALL_SUMS} FROM mcp.calls
      WHERE tenant_id = tenant AND id >= mcp.first_id_at(minute) AND id < mcp.first_id_at(minute + ${MINUTE}) AND id >= $3 AND id < $4
      GROUP BY 1, 2, 3, 4) AS sums
  ), changes AS (
    SELECT tenant, 'tool' AS source, quarter AS at, server, tool, is_personal, ${SUMS}, ${HISTOGRAM} AS histogram
    FROM bins GROUP BY tenant, quarter, server, tool, is_personal
    UNION ALL
    SELECT tenant, 'tenant', minute, '', '', false, ${SUMS}, ${HISTOGRAM} FROM bins GROUP BY tenant, minute
    UNION ALL
    SELECT tenant, stored.* FROM quarters, (VALUES ('tool', ${QUARTER}), ('tenant', ${MINUTE})) AS shortest (kind, length), LATERAL (
      SELECT grain, at, server, tool, is_personal, -calls, -errors, -timed, -total_ms, -histogram FROM mcp.usage_rollups
      WHERE tenant_id = tenant AND grain = kind AND span = length AND at >= quarter AND at < quarter + ${QUARTER} OFFSET 0) AS stored
  )
  INSERT INTO mcp.usage_rollups AS stored
  SELECT tenant, grain, span, at / span * span, server, CASE WHEN grain = 'tool' OR server = '' THEN tool ELSE '' END,
    is_personal, ${SUMS}, sum(histogram)
  FROM changes JOIN (VALUES ${LEVELS.join()}) AS levels (grain, span) ON (grain = 'tenant') = (source = 'tenant')
  GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY 1, 2, 3, 4
  ON CONFLICT ON CONSTRAINT usage_rollups_pkey DO UPDATE SET calls = stored.calls + excluded.calls, errors = stored.errors + excluded.errors,
    timed = stored.timed + excluded.timed, total_ms = stored.total_ms + excluded.total_ms, histogram = stored.histogram + excluded.histogram`;

/**
 * Keeps the sums of the call log, apart from the writing of calls. A rollup is current if it lies
 * within `usage_coverage` and has no quarter in `usage_pending`. Everything else is read from the
 * log, so answers are exact however far behind this work is.
 */
@Injectable()
export class RollupRepository {
  /** With a longer time limit, since a quarter of an hour may have millions of calls. */
  private readonly database: Database;

  constructor(
    { dataSource }: Database,
    private readonly partitions: PartitionRepository,
  ) {
    this.database = new Database(dataSource, 5 * MINUTE);
  }

  /** The periods in which a tenant's rollups are current, in order. */
  async current(tx: Sql, tenantId: string): Promise<Period[]> {
    const [row] = await tx.query<Period & { pending: number[] }>(
      `SELECT *, ARRAY(SELECT DISTINCT at::float8 FROM mcp.usage_pending WHERE tenant_id = $1 ORDER BY 1) AS pending FROM (${COVERAGE}) AS covered`,
      [tenantId],
    );
    return row ? withoutQuarters(row, row.pending) : [];
  }

  /** Extends the coverage by up to a day, whose quarters become pending. It starts at `oldest`. Returns whether it did. */
  extend(oldest: number): Promise<boolean> {
    return this.unlessBusy(async (tx) => {
      const [covered] = await tx.query<Period>(COVERAGE);
      const [settled] = await tx.query<{ time: number }>(SETTLED);
      const from = covered?.to ?? nextQuarter(oldest);
      const to = Math.min(from + DAY, Math.floor(settled!.time / QUARTER) * QUARTER);
      if (from >= to) return false;
      const tenants = await this.partitions.tenantsIn('calls', { from, to }, tx);
      if (tenants.length > 0) await tx.query(NOTE_QUARTERS, [tenants, from, to]);
      await tx.query(
        'INSERT INTO mcp.usage_coverage VALUES (true, $1, $2) ON CONFLICT (id) DO UPDATE SET until = $2',
        [from, to],
      );
      return true;
    });
  }

  /** Sums up at most this many pending quarters. Returns whether there were any. */
  rollUp(count: number): Promise<boolean> {
    return this.unlessBusy(async (tx) => {
      const due = await tx.query<{ tenant_id: string; at: string }>(
        `SELECT DISTINCT tenant_id, at FROM mcp.usage_pending WHERE at < (SELECT until FROM mcp.usage_coverage) ORDER BY 1, 2 LIMIT ${count}`,
      );
      if (due.length === 0) return false;
      const times = due.map(({ at }) => Number(at));
      const ids = [Math.min(...times), Math.max(...times) + QUARTER].map(firstIdAt);
      await tx.query(ROLL_UP, [due.map((row) => row.tenant_id), times, ...ids]);
      return true;
    });
  }

  /** Must come before calls or rollups that are older than this time are deleted. */
  async uncoverBefore(time: number): Promise<void> {
    await this.database.transactionInTurn(LOCK, (tx) =>
      tx.query(
        'UPDATE mcp.usage_coverage SET since = $1, until = greatest(until, $1) WHERE since < $1',
        [nextQuarter(time)],
      ),
    );
  }

  /** For a tenant whose calls are gone. Afterwards no rollup is written for it. */
  async forget(tenantId: string): Promise<void> {
    await this.database.transactionInTurn(LOCK, (tx) =>
      tx.query('DELETE FROM mcp.usage_pending WHERE tenant_id = $1', [tenantId]),
    );
  }

  /** False if another replica is at this work. */
  private unlessBusy(work: (tx: Sql) => Promise<boolean>): Promise<boolean> {
    return this.database.transaction(async (tx) => {
      if (!(await tx.tryLock(LOCK))) return false;
      await tx.query(FOR_SHORT_RANGES);
      return work(tx);
    });
  }
}

function nextQuarter(time: number): number {
  return Math.ceil(Math.max(0, time) / QUARTER) * QUARTER;
}
