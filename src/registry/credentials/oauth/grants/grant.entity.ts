import { Column, Entity, PrimaryColumn } from 'typeorm';

/** One owner's sign-in to one server. */
@Entity({ schema: 'mcp', name: 'oauth_grants' })
export class StoredGrant {
  @PrimaryColumn({ type: 'uuid', name: 'server_id', nullable: false })
  serverId!: string;

  /** The id of a `CredentialOwner`. */
  @PrimaryColumn({ type: 'text', name: 'owner', nullable: false })
  ownerId!: string;

  @Column({ type: 'text', name: 'tenant_id', nullable: false })
  tenantId!: string;

  /** A hash of the endpoint and client that the row was made for. See `bindingOf`. */
  @Column({ type: 'text', name: 'binding', nullable: false })
  binding!: string;

  @Column({ type: 'text', name: 'issuer', nullable: false })
  issuer!: string;

  /** The encrypted `Grant`. */
  @Column({ type: 'text', name: 'sealed', nullable: false })
  sealed!: string;

  /** Replaced together with the tokens, so that a slow writer never undoes a newer write. */
  @Column({ type: 'uuid', name: 'revision', nullable: false })
  revision!: string;

  /** Until this time, one replica has the sole right to refresh the tokens. */
  @Column({ type: 'timestamptz', name: 'leased_until', nullable: true })
  leasedUntil!: Date | null;

  /** Scopes that the server has demanded, which each later sign-in asks for. */
  @Column({ type: 'text', name: 'demanded_scopes', array: true, nullable: false })
  demandedScopes!: string[];

  @Column({ type: 'text', name: 'connected_by', nullable: false })
  connectedBy!: string;

  @Column({ type: 'timestamptz', name: 'connected_at', nullable: false })
  connectedAt!: Date;
}
