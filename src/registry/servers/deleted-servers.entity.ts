import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The highest version that any of a tenant's deleted servers had reached. */
@Entity({ schema: 'mcp', name: 'deleted_servers' })
export class DeletedServers {
  @PrimaryColumn({ type: 'text', name: 'tenant_id', nullable: false })
  tenantId!: string;

  @Column({ type: 'integer', name: 'highest_version', nullable: false })
  highestVersion!: number;
}
