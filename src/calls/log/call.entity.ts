import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { McpCallKind, McpCallOutcome } from '../../core/common/mcp-types';

/** A row of the call log. Captured arguments and results are in `CallPayloads`. */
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

  /** Whether `server` names a personal server, and not the tenant's of that name. */
  @Column({ type: 'boolean', name: 'is_personal' })
  isPersonal!: boolean;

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
  failure!: Exclude<McpCallOutcome, 'ok' | 'running'> | null;

  @Column({ type: 'text', name: 'error_code', nullable: true })
  errorCode!: string | null;

  @Column({ type: 'text', nullable: true })
  warning!: string | null;

  @Column({ type: 'text' })
  kind!: McpCallKind;

  @Column({ type: 'text', name: 'error_message', nullable: true })
  errorMessage!: string | null;

  @Column({ type: 'text', name: 'agent_id', nullable: true })
  agentId!: string | null;

  @Column({ type: 'text', name: 'run_id', nullable: true })
  runId!: string | null;

  @Column({ type: 'text', name: 'tool_call_id', nullable: true })
  toolCallId!: string | null;

  @Column({ type: 'text', name: 'client', nullable: true })
  client!: string | null;

  /** The process that is to write its outcome. See `CallWriter`. */
  @Column({ type: 'uuid', name: 'writer', nullable: true })
  writer!: string | null;

  /** The rows of `CallPayloads` that hold what was captured. */
  @Column({ type: 'uuid', name: 'arguments_in', nullable: true })
  argumentsIn!: string | null;

  @Column({ type: 'uuid', name: 'result_in', nullable: true })
  resultIn!: string | null;
}
