import { Column, Entity, PrimaryColumn } from 'typeorm';
import { HOST } from '../../core/common/caller';
import { type McpServerDefinition, withDefaults } from './server-definition';

/** The fields of a connector that a tenant may tighten. */
export type ConnectorSettings = Partial<
  Pick<
    McpServerDefinition,
    | 'enabled'
    | 'access'
    | 'requiresApproval'
    | 'approvers'
    | 'pinTools'
    | 'capturePayloads'
    | 'allowedTools'
    | 'blockedTools'
  >
>;

/** How a server's definition came from a connector. */
export interface Installation {
  /** What the tenant has tightened. */
  settings: ConnectorSettings;
  /**
   * The key of each value that the tenant has entered, by header in lower case. The definition names only those that
   * are for the connector's present origin. The others are kept, so that undoing a deploy loses nothing.
   */
  keys: Record<string, string>;
  /** False if the tenant has it only because the host installs it for everyone. */
  isChosen: boolean;
  /** The headers whose values the tenant must enter. */
  tenantHeaders: string[];
  /** True if the host requires approval by `Other` or by groups, which a tenant's allow rule must not lift. */
  demandsApprovers: boolean;
  /** A hash of the whole connector. */
  revision: string;
  /** A hash of the connector's fields that say how it is reached. */
  reach: string;
  /** When the process that last brought the row up to date had started, in milliseconds. */
  deployedAt: number;
  /** The id of the host's copy, if that one is listed for all tenants. */
  sharedId: string | null;
}

/** A server. Its owner is a tenant, one user of a tenant, or the host. */
@Entity({ schema: 'mcp', name: 'server_definitions' })
export class Server {
  @PrimaryColumn({ type: 'uuid', name: 'id', nullable: false })
  id!: string;

  @Column({ type: 'text', name: 'tenant_id', nullable: false })
  tenantId!: string;

  @Column({ type: 'text', name: 'name', nullable: false })
  name!: string;

  /** The user whose personal server this is. It is empty for a server of the whole tenant. */
  @Column({ type: 'text', name: 'user_id', nullable: false })
  userId!: string;

  /** The admin who has switched a personal server off, which its user cannot undo. */
  @Column({ type: 'text', name: 'disabled_by', nullable: true })
  disabledBy!: string | null;

  @Column({ type: 'jsonb', name: 'connector', nullable: true })
  connector!: Installation | null;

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

/** The fields that together identify a server. */
export type ServerKey = Pick<Server, 'tenantId' | 'userId' | 'name'>;

export function tenantServerKey(tenantId: string, name: string): ServerKey {
  return { tenantId, userId: '', name };
}

export function isPersonal({ userId, connector }: Server): boolean {
  return userId !== '' && !connector;
}

/** The server whose listings hold this one's tools. */
export function listedAs({ tenantId, id, connector }: Server) {
  return connector?.sharedId
    ? { tenantId: HOST, serverId: connector.sharedId }
    : { tenantId, serverId: id };
}

/** A server's fields as a type that may be spread. The entity has no methods to lose. */
export function fieldsOf(server: Server): Pick<Server, keyof Server> {
  return server;
}
