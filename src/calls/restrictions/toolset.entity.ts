import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A stored toolset. */
@Entity({ schema: 'mcp', name: 'toolsets' })
export class Toolset {
  @PrimaryColumn({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @PrimaryColumn({ type: 'text' })
  name!: string;

  @Column({ type: 'text' })
  description!: string;

  @Column({ type: 'text', array: true })
  tools!: string[];

  @Column({ type: 'text', array: true, name: 'resource_uris' })
  mcpResourceUris!: string[];

  @Column({ type: 'timestamptz', name: 'created_at' })
  createdAt!: Date;

  /** In milliseconds it is also the version, so it rises with every save. */
  @Column({ type: 'timestamptz', name: 'updated_at' })
  updatedAt!: Date;
}
