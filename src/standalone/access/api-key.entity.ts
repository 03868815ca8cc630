import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { McpRole } from '../../core/common/caller';

/** A stored API key. Every host has this table, but only the standalone server uses it. */
@Entity({ schema: 'mcp', name: 'api_keys' })
export class StoredApiKey {
  @PrimaryColumn({ type: 'uuid' })
  id!: string;

  @Column({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @Column({ type: 'text', name: 'user_id' })
  userId!: string;

  @Column({ type: 'text' })
  role!: McpRole;

  @Column({ type: 'text', nullable: true })
  toolset!: string | null;

  @Column({ type: 'text', array: true })
  groups!: string[];

  @Column({ type: 'text', nullable: true })
  description!: string | null;

  /** The SHA-256 of the key. The key itself is never stored. */
  @Column({ type: 'text' })
  hash!: string;

  @Column({ type: 'text', name: 'last_characters' })
  endsWith!: string;

  @Column({ type: 'timestamptz', name: 'created_at' })
  createdAt!: Date;

  @Column({ type: 'timestamptz', name: 'revoked_at', nullable: true })
  revokedAt!: Date | null;
}
