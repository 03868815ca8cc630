import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The name of a key that is, or is about to be, in the secret store. */
@Entity({ schema: 'mcp', name: 'entered_keys' })
export class EnteredKey {
  @PrimaryColumn({ type: 'text', name: 'key' })
  key!: string;

  @Column({ type: 'text', name: 'tenant_id', nullable: false })
  tenantId!: string;

  /** The server that uses it. Without one, its value is removed from the store at `removeAt`. */
  @Column({ type: 'uuid', name: 'server_id', nullable: true })
  serverId!: string | null;

  /** The id of a `CredentialOwner`. */
  @Column({ type: 'text', name: 'owner', nullable: false })
  ownerId!: string;

  /** For a user's key, the header in lower case. The definition names the tenant's keys. */
  @Column({ type: 'text', name: 'header', nullable: true })
  header!: string | null;

  @Column({ type: 'timestamptz', name: 'remove_at', nullable: false })
  removeAt!: Date;
}
