import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A stored webhook, and how far it has got. `McpWebhook` describes the fields that are shown. */
@Entity({ schema: 'mcp', name: 'webhooks' })
export class Webhook {
  @PrimaryColumn({ type: 'uuid' })
  id!: string;

  @Column({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @Column({ type: 'text' })
  name!: string;

  /** The `WebhookTarget`, as ciphertext. */
  @Column({ type: 'text' })
  sealed!: string;

  @Column({ type: 'text' })
  origin!: string;

  @Column({ type: 'text', array: true })
  events!: string[];

  @Column({ type: 'boolean' })
  enabled!: boolean;

  @Column({ type: 'timestamptz', name: 'created_at' })
  createdAt!: Date;

  /** In milliseconds it is also the version, so it rises with every save. */
  @Column({ type: 'timestamptz', name: 'updated_at' })
  updatedAt!: Date;

  /** Every item of the feed up to here was unwanted, or is delivered, or has a `WebhookRetry`. */
  @Column({ type: 'bigint' })
  position!: string;

  /** No replica takes the webhook before this time, which ends either a pause or a lease. */
  @Column({ type: 'timestamptz', name: 'due_at' })
  dueAt!: Date;

  /** Set while a replica delivers. */
  @Column({ type: 'uuid', nullable: true })
  lease!: string | null;

  /** How many rounds in a row have delivered nothing. */
  @Column({ type: 'integer' })
  failures!: number;

  @Column({ type: 'timestamptz', name: 'last_success_at', nullable: true })
  lastSuccessAt!: Date | null;

  @Column({ type: 'text', name: 'last_error', nullable: true })
  lastError!: string | null;

  @Column({ type: 'timestamptz', name: 'last_error_at', nullable: true })
  lastErrorAt!: Date | null;

  @Column({ type: 'integer', name: 'given_up' })
  givenUp!: number;

  @Column({ type: 'timestamptz', name: 'overtaken_at', nullable: true })
  overtakenAt!: Date | null;
}
