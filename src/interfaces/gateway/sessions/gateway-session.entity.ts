import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { McpLogMessage } from '../../../core/common/mcp-types';

/** A stored session of a gateway client. */
@Entity({ schema: 'mcp', name: 'gateway_sessions' })
export class StoredGatewaySession {
  @PrimaryColumn({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  /** A hash of the session token and its caller, so that reading a row does not reveal the token. */
  @PrimaryColumn({ type: 'text' })
  id!: string;

  @Column({ type: 'text', name: 'user_id' })
  userId!: string;

  @Column({ type: 'text', name: 'protocol_version' })
  protocolVersion!: string;

  @Column({ type: 'text', name: 'question_modes', array: true })
  questionModes!: string[];

  @Column({ type: 'boolean', name: 'shows_apps' })
  showsApps!: boolean;

  @Column({ type: 'text', name: 'log_level', nullable: true })
  logLevel!: McpLogMessage['level'] | null;

  @Column({ type: 'text', array: true })
  subscriptions!: string[];

  @Column({ type: 'text', name: 'client_name', nullable: true })
  clientName!: string | null;

  @Column({ type: 'timestamptz', name: 'used_at' })
  usedAt!: Date;
}
