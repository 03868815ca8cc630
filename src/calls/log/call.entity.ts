import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { McpCallOutcome } from '../../core/common/mcp-types';

/** A row of the call log. It never holds arguments or results. */
@Entity({ schema: 'mcp', name: 'calls' })
export class Call {
  @PrimaryColumn({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @PrimaryColumn({ type: 'uuid' })
  id!: string;

  @Column({ type: 'timestamptz', name: 'started_at' })
  startedAt!: Date;

  @Column({ type: 'text', name: 'user_id' })
  userId!: string;

  @Column({ type: 'text' })
  tool!: string;

  @Column({ type: 'text', nullable: true })
  server!: string | null;

  @Column({ type: 'uuid', name: 'approval_id', nullable: true })
  approvalId!: string | null;

  @Column({ type: 'integer', name: 'request_bytes' })
  requestBytes!: number;

  @Column({ type: 'integer', name: 'response_bytes', nullable: true })
  responseBytes!: number | null;

  /** Null until the call ends. */
  @Column({ type: 'real', name: 'duration_ms', nullable: true })
  durationMs!: number | null;

  /** The outcome, unless that is `ok`. So the end of a call that succeeds changes no indexed column. */
  @Column({ type: 'text', nullable: true })
  failure!: Exclude<McpCallOutcome, 'ok'> | null;

  @Column({ type: 'text', name: 'error_code', nullable: true })
  errorCode!: string | null;

  @Column({ type: 'text', nullable: true })
  warning!: string | null;
}
