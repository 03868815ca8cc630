import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { ApprovalEffect } from '../../core/options/extension-points';
import type { McpApprovers } from '../../core/tenancy/approvers';
import type { McpRuleCondition } from './rule';

/** A stored rule. It names its tool or server and refers to no row, so a deny rule outlives the server. */
@Entity({ schema: 'mcp', name: 'approval_rules' })
export class ApprovalRule {
  @PrimaryColumn({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @PrimaryColumn({ type: 'uuid' })
  id!: string;

  /** A hash of what the rule says, by which the same rule is found when it is sent again. */
  @Column({ type: 'text' })
  fingerprint!: string;

  @Column({ type: 'text' })
  effect!: ApprovalEffect;

  @Column({ type: 'text', nullable: true })
  tool!: string | null;

  @Column({ type: 'text', nullable: true })
  server!: string | null;

  @Column({ type: 'text', name: 'user_id', nullable: true })
  userId!: string | null;

  @Column({ type: 'json' })
  conditions!: McpRuleCondition[];

  @Column({ type: 'timestamptz', name: 'expires_at', nullable: true })
  expiresAt!: Date | null;

  @Column({ type: 'text', nullable: true })
  reason!: string | null;

  @Column({ type: 'text', array: true, nullable: true })
  versions!: string[] | null;

  @Column({ type: 'jsonb', nullable: true })
  approvers!: McpApprovers | null;

  @Column({ type: 'text', name: 'reach', nullable: true })
  destination!: string | null;

  @Column({ type: 'text', name: 'created_by' })
  createdBy!: string;

  @Column({ type: 'timestamptz', name: 'created_at' })
  createdAt!: Date;
}
