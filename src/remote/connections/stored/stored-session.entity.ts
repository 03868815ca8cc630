import { Column, Entity, PrimaryColumn } from 'typeorm';

/** One user's session with a remote server, as every replica finds it. */
@Entity({ schema: 'mcp', name: 'remote_sessions' })
export class StoredSession {
  /** Our own id. The server's is in `sealed`. */
  @PrimaryColumn({ type: 'uuid' })
  id!: string;

  /** A hash of the connection and the user. It is null once the session has ended. */
  @Column({ type: 'text', nullable: true })
  slot!: string | null;

  @Column({ type: 'text', name: 'tenant_id' })
  tenantId!: string;

  @Column({ type: 'uuid', name: 'server_id' })
  serverId!: string;

  @Column({ type: 'uuid', name: 'connection_id' })
  connectionId!: string;

  @Column({ type: 'text' })
  owner!: string;

  /** A `SessionRecord`. It is erased as soon as the server or the owner's credentials change. */
  @Column({ type: 'text', nullable: true })
  sealed!: string | null;

  /** Set by a save or a refresh. The next replica to join then compares the secrets. */
  @Column({ type: 'boolean', name: 'secrets_may_differ' })
  secretsMayDiffer!: boolean;

  /** A number for each replica that is in the session. */
  @Column({ type: 'integer', array: true })
  seats!: number[];

  /** The number that the latest replica to join was given. None is given twice. */
  @Column({ type: 'integer', name: 'last_seat' })
  lastSeat!: number;

  /** The replicas in the session keep extending this. If it has passed, they have all died. */
  @Column({ type: 'timestamptz', name: 'leased_until' })
  leasedUntil!: Date;

  /** When the session becomes idle, going by the replicas that have left it. */
  @Column({ type: 'timestamptz', name: 'kept_until' })
  keptUntil!: Date;

  /** The database and table in which it was stored. Anywhere else, the row is a copy. */
  @Column({ type: 'text', nullable: true })
  home!: string | null;
}
