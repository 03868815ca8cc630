import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A sign-in that has been started and not yet finished. */
@Entity({ schema: 'mcp', name: 'oauth_flows' })
export class StoredFlow {
  /** The hash of its `FlowKey`, so that reading the table is not enough to finish it. */
  @PrimaryColumn({ type: 'text', name: 'id', nullable: false })
  id!: string;

  @Column({ type: 'uuid', name: 'server_id', nullable: false })
  serverId!: string;

  /** The id of a `CredentialOwner`. */
  @Column({ type: 'text', name: 'owner', nullable: false })
  ownerId!: string;

  @Column({ type: 'text', name: 'tenant_id', nullable: false })
  tenantId!: string;

  /** The encrypted `Flow`. */
  @Column({ type: 'text', name: 'sealed', nullable: false })
  sealed!: string;

  @Column({ type: 'timestamptz', name: 'expires_at', nullable: false })
  expiresAt!: Date;
}
