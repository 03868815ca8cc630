import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The issuer that a server uses, and the client that we registered there. */
@Entity({ schema: 'mcp', name: 'oauth_clients' })
export class StoredClient {
  @PrimaryColumn({ type: 'uuid', name: 'server_id', nullable: false })
  serverId!: string;

  @Column({ type: 'text', name: 'tenant_id', nullable: false })
  tenantId!: string;

  /** A hash of the endpoint and client that the row was made for. See `bindingOf`. */
  @Column({ type: 'text', name: 'binding', nullable: false })
  binding!: string;

  @Column({ type: 'text', name: 'issuer', nullable: false })
  issuer!: string;

  /** The encrypted `Registration`, if we registered a client ourselves. */
  @Column({ type: 'text', name: 'sealed', nullable: true })
  sealed!: string | null;

  @Column({ type: 'timestamptz', name: 'registered_at', nullable: true })
  registeredAt!: Date | null;
}
