import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The last position that retention has deleted from a tenant's feed. A cursor before it has missed something. */
@Entity({ schema: 'mcp', name: 'feed_horizons' })
export class FeedHorizon {
  @PrimaryColumn({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @Column({ type: 'bigint' })
  position!: string;
}
