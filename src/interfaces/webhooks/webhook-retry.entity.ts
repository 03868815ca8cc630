import { Column, Entity, PrimaryColumn } from 'typeorm';

/** An event that failed. It waits here for its next attempt, so that later events can pass it. */
@Entity({ schema: 'mcp', name: 'webhook_retries' })
export class WebhookRetry {
  @PrimaryColumn({ type: 'uuid', name: 'webhook_id' })
  webhookId!: string;

  /** The event's position in the feed. */
  @PrimaryColumn({ type: 'bigint' })
  position!: string;

  @Column({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @Column({ type: 'integer' })
  attempts!: number;

  @Column({ type: 'timestamptz', name: 'first_failed_at' })
  firstFailedAt!: Date;

  @Column({ type: 'timestamptz', name: 'due_at' })
  dueAt!: Date;
}
