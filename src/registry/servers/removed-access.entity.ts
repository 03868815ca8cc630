import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { McpServerAccess } from './server-definition';

/** Who could use a server that has been deleted, so that its calls stay hidden from everyone else. */
@Entity({ schema: 'mcp', name: 'removed_access' })
export class RemovedAccess {
  @PrimaryColumn({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @PrimaryColumn({ type: 'text', name: 'name' })
  name!: string;

  @Column({ type: 'jsonb', name: 'access', nullable: false })
  access!: McpServerAccess;
}
