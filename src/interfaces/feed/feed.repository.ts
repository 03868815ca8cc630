import { Injectable } from '@nestjs/common';
import { Database } from '../../core/database/database';
import { iso } from '../../core/database/history';
import type { ApprovalChange } from './feed-entry.entity';

/** An item of the feed, before its record is loaded. */
export interface FeedReference {
  position: number;
  tenantId: string;
  type: string;
  timestamp: string;
  recordId: string;
  bytes: number;
  change: ApprovalChange | null;
}

export interface FeedBounds {
  /** The last position that retention has deleted, or 0. */
  horizon: number;
  /** No cursor can be past this position. */
  end: number;
}

type StoredReference = Omit<FeedReference, 'position'> & { position: string };

const FIELDS = `tenant_id AS "tenantId", type, ${iso('at')} AS timestamp, bytes, change`;
const HEAD = `(SELECT position FROM mcp.feed_marks WHERE name = 'head')`;

/** Reads positions in the feed. Where the tenant is undefined, it is the feed of all tenants. */
@Injectable()
export class FeedRepository {
  constructor(private readonly database: Database) {}

  /** Up to `limit` items after a position. An entry may hold several, so only the entries that are needed are unnested. */
  async after(tenantId: string | undefined, position: number, limit: number) {
    const rows = await this.database.query<StoredReference>(
      `WITH entries AS (
         SELECT *, sum(cardinality(ids)) OVER (ORDER BY position) - cardinality(ids) AS earlier,
           first_value(cardinality(ids)) OVER (ORDER BY position) AS first_size
         FROM (SELECT * FROM mcp.feed_entries WHERE position > $1 ${tenantId === undefined ? '' : 'AND tenant_id = $2'}
           ORDER BY position LIMIT ${limit}) AS next)
       SELECT position - cardinality(ids) + n AS position, id AS "recordId", ${FIELDS}
       FROM entries, unnest(ids) WITH ORDINALITY AS item (id, n)
       WHERE earlier - first_size < ${limit} AND position - cardinality(ids) + n > $1
       ORDER BY 1 LIMIT ${limit}`,
      tenantId === undefined ? [position] : [position, tenantId],
    );
    return rows.map(toReference);
  }

  /** The items at these positions, except those that retention has deleted. */
  async at(tenantId: string, positions: number[]): Promise<FeedReference[]> {
    if (positions.length === 0) return [];
    const rows = await this.database.query<StoredReference>(
      `SELECT wanted AS position, ids[cardinality(ids) - (entry.position - wanted)] AS "recordId", ${FIELDS}
       FROM unnest($2::bigint[]) AS wanted, LATERAL (
         SELECT * FROM mcp.feed_entries WHERE tenant_id = $1 AND position >= wanted ORDER BY position LIMIT 1) AS entry
       WHERE entry.position - wanted < cardinality(ids) ORDER BY 1`,
      [tenantId, positions],
    );
    return rows.map(toReference);
  }

  async bounds(tenantId: string | undefined): Promise<FeedBounds> {
    const horizon =
      tenantId === undefined
        ? `mcp.feed_marks WHERE name = 'horizon'`
        : 'mcp.feed_horizons WHERE tenant_id = $1';
    const [row] = await this.database.query<{ horizon: string | null; end: string }>(
      `SELECT (SELECT position FROM ${horizon}) AS horizon,
         greatest(${HEAD}, (extract(epoch FROM now()) * 1000000)::bigint) AS end`,
      tenantId === undefined ? [] : [tenantId],
    );
    return { horizon: Number(row?.horizon), end: Number(row?.end) };
  }

  /** Whatever enters the feed from now on comes after this position. */
  async head(): Promise<number> {
    const [row] = await this.database.query<{ head: string | null }>(`SELECT ${HEAD} AS head`);
    return Number(row?.head);
  }
}

function toReference(row: StoredReference): FeedReference {
  return { ...row, position: Number(row.position) };
}
