import { Injectable } from '@nestjs/common';
import { SECOND } from '../../core/common/duration';
import { Database } from '../../core/database/database';
import type { Webhook } from './webhook.entity';

/** Longer than a round can take. After it, another replica takes over from one that has died. */
const LEASE_TIME = 20 * SECOND;

/** A webhook that this replica holds for one round. */
export interface Claim extends Pick<
  Webhook,
  'id' | 'tenantId' | 'sealed' | 'events' | 'position' | 'failures'
> {
  lease: string;
  /** How many of its events wait for another attempt. */
  retries: number;
}

export interface DueRetry {
  position: number;
  attempts: number;
  /** Milliseconds since its first failure. */
  age: number;
  /** Whether another event has been delivered since that failure. */
  wasPassed: boolean;
}

/** What a round changes about its webhook. Times are in milliseconds from now. */
export interface RoundResult {
  position: number;
  failures: number;
  pause: number;
  hasDelivered: boolean;
  error?: string;
  /** The positions of retries that need no further attempt. */
  settled: number[];
  failed: { position: number; attempts: number; delay: number }[];
  givenUp: number;
  /** Whether retention has deleted items that the webhook had not reached. */
  wasOvertaken: boolean;
  /**
   * Set if the receiver is back after an outage. The retries that wait are then due at once, and
   * none counts as older than `maxAge`.
   */
  recovery?: { maxAge: number };
}

/** Lends webhooks of all tenants to replicas, one round at a time. */
@Injectable()
export class DeliveryRepository {
  constructor(private readonly database: Database) {}

  async hasWebhooks(): Promise<boolean> {
    return (await this.database.query('SELECT FROM mcp.webhooks WHERE enabled LIMIT 1')).length > 0;
  }

  /** Takes webhooks that have something to do, those that have waited longest first. */
  claim(limit: number): Promise<Claim[]> {
    return this.database.query(
      `UPDATE mcp.webhooks claimed SET lease = gen_random_uuid(), due_at = now() + $2 * interval '1 ms'
       WHERE id = ANY(ARRAY(
         SELECT id FROM mcp.webhooks w WHERE enabled AND due_at <= now() AND (
           (SELECT max(position) FROM mcp.feed_entries WHERE tenant_id = w.tenant_id) > w.position
           OR (SELECT position FROM mcp.feed_horizons WHERE tenant_id = w.tenant_id) > w.position
           OR (SELECT min(due_at) FROM mcp.webhook_retries WHERE webhook_id = w.id) <= now())
         ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED))
       RETURNING id, tenant_id AS "tenantId", sealed, events, position, failures, lease,
         (SELECT count(*)::int FROM mcp.webhook_retries WHERE webhook_id = claimed.id) AS retries`,
      [limit, LEASE_TIME],
    );
  }

  async dueRetries({ id, retries }: Claim, limit: number): Promise<DueRetry[]> {
    if (retries === 0) return [];
    const rows = await this.database.query<DueRetry>(
      `SELECT r.position, attempts, extract(epoch FROM now() - first_failed_at)::float8 * 1000 AS age,
         coalesce(last_success_at > first_failed_at, false) AS "wasPassed"
       FROM mcp.webhook_retries r JOIN mcp.webhooks w ON w.id = webhook_id
       WHERE webhook_id = $1 AND r.due_at <= now() ORDER BY r.due_at, r.position LIMIT $2`,
      [id, limit],
    );
    return rows.map((row) => ({ ...row, position: Number(row.position) }));
  }

  /** Ends the lease. It changes nothing if the webhook is gone, or another replica has taken it over. */
  async finish({ id, lease }: Claim, result: RoundResult): Promise<void> {
    const { position, failures, pause, hasDelivered, error, givenUp, wasOvertaken } = result;
    // Without a recovery this is null, which `greatest` ignores.
    const earliestFailure = `now() - $12::float8 * interval '1 ms'`;
    await this.database.query(
      `WITH held AS (
         UPDATE mcp.webhooks SET lease = NULL, position = $3, failures = $4, due_at = now() + $5 * interval '1 ms',
           last_success_at = CASE WHEN $6 THEN now() ELSE last_success_at END,
           last_error = coalesce($7, last_error), last_error_at = CASE WHEN $7 IS NULL THEN last_error_at ELSE now() END,
           given_up = given_up + $8, overtaken_at = CASE WHEN $9 THEN now() ELSE overtaken_at END
         WHERE id = $1 AND lease = $2 RETURNING id, tenant_id
       ), failed AS (
         SELECT * FROM json_to_recordset($11) AS r (position bigint, attempts integer, delay float8)
       ), settled AS (
         DELETE FROM mcp.webhook_retries USING held WHERE webhook_id = held.id AND position = ANY($10::bigint[])
       ), hurried AS (
         UPDATE mcp.webhook_retries SET due_at = now(), first_failed_at = greatest(first_failed_at, ${earliestFailure}) FROM held
         WHERE $12::float8 IS NOT NULL AND webhook_id = held.id AND position <> ALL($10::bigint[]) AND position NOT IN (SELECT position FROM failed)
       )
       INSERT INTO mcp.webhook_retries AS stored (webhook_id, tenant_id, position, attempts, due_at)
       SELECT id, tenant_id, position, attempts, now() + delay * interval '1 ms' FROM held, failed
       ON CONFLICT (webhook_id, position) DO UPDATE SET attempts = excluded.attempts, due_at = excluded.due_at,
         first_failed_at = greatest(stored.first_failed_at, ${earliestFailure})`,
      [
        id,
        lease,
        position,
        failures,
        pause,
        hasDelivered,
        error ?? null,
        givenUp,
        wasOvertaken,
        result.settled,
        JSON.stringify(result.failed),
        result.recovery?.maxAge ?? null,
      ],
    );
  }
}
