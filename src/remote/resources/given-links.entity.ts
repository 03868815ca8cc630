import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The links that one server has given to one user. */
@Entity({ schema: 'mcp', name: 'given_links' })
export class StoredLinks {
  /** A hash of the user and the connection. */
  @PrimaryColumn({ type: 'text' })
  holder!: string;

  @Column({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  /** Hashes, since a URI may hold something private. The newest is first. */
  @Column({ type: 'text', array: true })
  links!: string[];

  @Column({ type: 'timestamptz', name: 'expires_at' })
  expiresAt!: Date;
}
