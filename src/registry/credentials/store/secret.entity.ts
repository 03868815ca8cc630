import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A value that a customer entered, when the `secretStore` option is `"database"`. */
@Entity({ schema: 'mcp', name: 'secrets' })
export class StoredSecret {
  @PrimaryColumn({ type: 'text', name: 'tenant_id', nullable: false })
  tenantId!: string;

  @PrimaryColumn({ type: 'text', name: 'key', nullable: false })
  key!: string;

  /** The encrypted value. It opens only in the row of this tenant and key. */
  @Column({ type: 'text', name: 'sealed', nullable: false })
  sealed!: string;
}
