import { Column, Entity, PrimaryColumn } from 'typeorm';
import { type McpServerDefinition, withDefaults } from './server-definition';

/** A stored server. */
@Entity({ schema: 'mcp', name: 'servers' })
export class Server {
  @PrimaryColumn({ type: 'uuid' })
  id!: string;

  @Column({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @Column({ type: 'text' })
  name!: string;

  @Column({ type: 'jsonb', transformer: { from: withDefaults, to: (value: unknown) => value } })
  definition!: McpServerDefinition;

  /**
   * Replaced whenever the way to reach the server changes. Connections, tool lists and approvals
   * are bound to it, so none outlives such a change.
   */
  @Column({ type: 'uuid', name: 'connection_id' })
  connectionId!: string;

  /** With `pinTools`, the tool list that holds every accepted tool. */
  @Column({ type: 'text', name: 'pinned_list_hash', nullable: true })
  pinnedListHash!: string | null;

  @Column({ type: 'integer' })
  version!: number;

  @Column({ type: 'timestamptz', name: 'created_at' })
  createdAt!: Date;

  @Column({ type: 'timestamptz', name: 'updated_at' })
  updatedAt!: Date;
}
