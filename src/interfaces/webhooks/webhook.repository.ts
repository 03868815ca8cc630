import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { Repository } from 'typeorm';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database, type Sql, type Transaction } from '../../core/database/database';
import { Webhook } from './webhook.entity';

/** Showing a webhook reads at most this many entries of the feed. */
const MAX_COUNTED_ENTRIES = 10_000;

/** The events that a webhook has yet to deliver. */
export interface PendingEvents {
  pending: number;
  oldestPendingAt: Date | null;
  nextAttemptAt: Date | null;
}

type Saved = Pick<
  Webhook,
  'id' | 'tenantId' | 'name' | 'sealed' | 'origin' | 'events' | 'enabled' | 'position'
>;

/** What admins read and change. `DeliveryRepository` has what the delivering replica changes. */
@Injectable()
export class WebhookRepository {
  constructor(
    @InjectRepository(Webhook, DATA_SOURCE) private readonly webhooks: Repository<Webhook>,
    private readonly database: Database,
  ) {}

  inTurn<Result>(tenantId: string, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.database.transactionInTurn(`webhooks:${tenantId}`, work);
  }

  list(tenantId: string, sql: Sql = this.database): Promise<Webhook[]> {
    return sql.using(this.webhooks, (rows) =>
      rows.find({ where: { tenantId }, order: { name: 'ASC' } }),
    );
  }

  /** Creates or updates a webhook. An existing one keeps its position, and its failed events are due at once. */
  async save(tx: Transaction, webhook: Saved): Promise<void> {
    const { id, tenantId, name, sealed, origin, events, enabled, position } = webhook;
    await tx.query(
      `INSERT INTO mcp.webhooks AS stored (id, tenant_id, name, sealed, origin, events, enabled, position)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
       ON CONFLICT (id) DO UPDATE SET sealed = $4, origin = $5, events = $6, enabled = $7,
         updated_at = greatest(now(), stored.updated_at + interval '1 millisecond'),
         due_at = CASE WHEN stored.lease IS NULL THEN now() ELSE stored.due_at END`,
      [id, tenantId, name, sealed, origin, events, enabled, position],
    );
    await tx.query('UPDATE mcp.webhook_retries SET due_at = now() WHERE webhook_id = $1', [id]);
  }

  async delete(tx: Transaction, { tenantId, id }: Webhook): Promise<void> {
    await tx.using(this.webhooks, (rows) => rows.delete({ tenantId, id }));
  }

  async pendingOf({
    tenantId,
    id,
    position,
    events,
    lease,
    dueAt,
  }: Webhook): Promise<PendingEvents> {
    const [row] = await this.database.query<PendingEvents>(
      `WITH unsent AS (
         SELECT coalesce(sum(least(cardinality(ids), position - $3)), 0) AS count, min(at) AS oldest
         FROM (SELECT * FROM mcp.feed_entries WHERE tenant_id = $1 AND position > $3
           ORDER BY position LIMIT ${MAX_COUNTED_ENTRIES}) AS next
         WHERE type LIKE ANY($4)
       ), failed AS (
         SELECT count(*), min(position) AS first, min(due_at) AS due FROM mcp.webhook_retries WHERE webhook_id = $2
       )
       SELECT (unsent.count + failed.count)::int AS pending,
         least(oldest, (SELECT at FROM mcp.feed_entries WHERE tenant_id = $1 AND position >= first ORDER BY position LIMIT 1))
           AS "oldestPendingAt",
         CASE WHEN unsent.count > 0 THEN greatest(now(), $5) WHEN failed.count > 0 THEN greatest(now(), $5, due) END
           AS "nextAttemptAt"
       FROM unsent, failed`,
      [tenantId, id, position, events.map((type) => type.replace('*', '%')), lease ? null : dueAt],
    );
    return row as PendingEvents;
  }
}
