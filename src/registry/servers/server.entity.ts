import { Column, Entity, PrimaryColumn } from 'typeorm';
import { type McpServerDefinition, withDefaults } from './server-definition';

/** A stored server. */
@Entity({ schema: 'mcp', name: 'servers' })
export class Server {
  @PrimaryColumn({ type: 'uuid', name: 'id', nullable: false })
  id!: string;

  @Column({ type: 'text', name: 'tenant_id', nullable: false })
  tenantId!: string;

  @Column({ type: 'text', name: 'name', nullable: false })
  name!: string;

  @Column({
    type: 'jsonb',
    name: 'definition',
    nullable: false,
    transformer: { from: withDefaults, to: (value: unknown) => value },
  })
  definition!: McpServerDefinition;

  /**
   * Replaced whenever the way to reach the server changes. Connections, tool lists and approvals
   * are bound to it, so none outlives such a change.
   */
  @Column({ type: 'uuid', name: 'connection_id', nullable: false })
  connectionId!: string;

  /** With `pinTools`, the tool list that holds every accepted tool. */
  @Column({ type: 'text', name: 'pinned_list_hash', nullable: true })
  pinnedListHash!: string | null;

  @Column({ type: 'integer', name: 'version', nullable: false })
  version!: number;

  @Column({ type: 'timestamptz', name: 'created_at', nullable: false })
  createdAt!: Date;

  @Column({ type: 'timestamptz', name: 'updated_at', nullable: false })
  updatedAt!: Date;
}
