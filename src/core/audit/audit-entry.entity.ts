import { Column, Entity, PrimaryColumn } from 'typeorm';

/** One entry of the audit trail. `McpAuditEntry` describes the fields. */
@Entity({ schema: 'mcp', name: 'audit' })
export class AuditEntry {
  @PrimaryColumn({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @PrimaryColumn({ type: 'uuid' })
  id!: string;

  @Column({ type: 'timestamptz' })
  at!: Date;

  @Column({ type: 'text', name: 'user_id', nullable: true })
  userId!: string | null;

  @Column({ type: 'text' })
  action!: string;

  @Column({ type: 'text' })
  target!: string;

  @Column({ type: 'json' })
  details!: object;
}
