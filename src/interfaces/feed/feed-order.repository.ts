import { Injectable } from '@nestjs/common';
import { Batcher } from '../../core/common/batcher';
import { Database } from '../../core/database/database';

const LOCK = 'feed';
/** Small enough that a step holds the lock, or the embedded database, only for a moment. */
const BATCH = 2000;

/**
 * Each item's position is one more than the last, or its time in microseconds if that is higher.
 * The time matters when a database is set back to a backup: what happens afterwards still comes
 * after every cursor that was given out, and the backup's backlog gets the positions that it had.
 */
const PLACE_BACKLOG = `
  WITH taken AS (
    DELETE FROM mcp.feed_backlog WHERE ctid = ANY(ARRAY(SELECT ctid FROM mcp.feed_backlog ORDER BY at, arrival LIMIT ${BATCH}))
    RETURNING *, cardinality(ids) AS size, (extract(epoch FROM at) * 1000000)::bigint AS time
  ), counted AS (
    SELECT *, sum(size) OVER (ORDER BY at, arrival) AS total FROM taken
  ), placed AS (
    INSERT INTO mcp.feed_entries
    SELECT total + greatest((SELECT position FROM mcp.feed_marks WHERE name = 'head'), max(time - total + size) OVER (ORDER BY at, arrival)),
      at, tenant_id, type, ids, bytes, change
    FROM counted RETURNING position
  ), head AS (
    INSERT INTO mcp.feed_marks SELECT 'head', max(position) FROM placed HAVING count(*) > 0
    ON CONFLICT (name) DO UPDATE SET position = excluded.position
  ) SELECT count(*)::int AS count FROM placed`;

/** Deletes only from the start of the feed, so that one position tells how far it has gone. */
const DELETE_OLDEST = `
  WITH oldest AS (
    SELECT position, bool_and(at < $1) OVER (ORDER BY position) AS "isOld"
    FROM (SELECT position, at FROM mcp.feed_entries ORDER BY position LIMIT ${BATCH}) AS first
  ), deleted AS (
    DELETE FROM mcp.feed_entries WHERE position = ANY(ARRAY(SELECT position FROM oldest WHERE "isOld"))
    RETURNING tenant_id, position
  ), of_tenants AS (
    INSERT INTO mcp.feed_horizons SELECT tenant_id, max(position) FROM deleted GROUP BY tenant_id
    ON CONFLICT (tenant_id) DO UPDATE SET position = excluded.position
  ), of_all AS (
    INSERT INTO mcp.feed_marks SELECT 'horizon', max(position) FROM deleted HAVING count(*) > 0
    ON CONFLICT (name) DO UPDATE SET position = excluded.position
  ) SELECT count(*)::int AS count FROM deleted`;

/**
 * Gives the feed its order. Writers commit in any order, so a row gets its position only once it
 * is committed, from one replica at a time. No position can then appear behind a reader, and an
 * open transaction holds up nothing but its own rows.
 */
@Injectable()
export class FeedOrderRepository {
  private readonly requests = new Batcher<void>(() => this.placeBacklog(), Infinity);

  constructor(private readonly database: Database) {}

  /** Resolves once everything that is committed by now is in the feed. Concurrent callers share one run. */
  catchUp(): Promise<void> {
    return this.requests.add();
  }

  /** Returns whether there may be more to delete. */
  deleteBefore(time: number): Promise<boolean> {
    return this.step(DELETE_OLDEST, [new Date(Math.max(0, time))]);
  }

  /** Approvals run out without being written to. Marking them puts that change in the feed. Returns whether there may be more. */
  async markExpiredApprovals(): Promise<boolean> {
    const marked = await this.database.query(
      `UPDATE mcp.approvals SET status = 'expired' WHERE (tenant_id, id) IN (
         SELECT tenant_id, id FROM mcp.approvals WHERE status IN ('pending', 'approved') AND expires_at <= now()
         LIMIT ${BATCH} FOR UPDATE SKIP LOCKED
       ) RETURNING 1`,
    );
    return marked.length === BATCH;
  }

  private async placeBacklog(): Promise<void> {
    const waiting = await this.database.query('SELECT FROM mcp.feed_backlog ORDER BY at LIMIT 1');
    if (waiting.length > 0) while (await this.step(PLACE_BACKLOG));
  }

  private async step(statement: string, parameters?: unknown[]): Promise<boolean> {
    const [row] = await this.database.transactionInTurn(LOCK, (tx) =>
      tx.query<{ count: number }>(statement, parameters),
    );
    return row?.count === BATCH;
  }
}
