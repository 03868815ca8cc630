import { Column, Entity, PrimaryColumn } from 'typeorm';
import { HOST } from '../../core/common/caller';
import type { McpServerState } from '../../core/common/mcp-types';
import { Server } from '../../registry/servers/server.entity';
import type { ServerProfile } from '../connections/connection';

/** What discovery last found on one server with one owner's credentials. */
@Entity({ schema: 'mcp', name: 'listings' })
export class StoredListing {
  @PrimaryColumn({ type: 'uuid', name: 'server_id' })
  serverId!: string;

  /** The id of the credentials' owner. */
  @PrimaryColumn({ type: 'text', name: 'owner' })
  owner!: string;

  @Column({ type: 'text', name: 'tenant_id', nullable: false })
  tenantId!: string;

  @Column({ type: 'uuid', name: 'connection_id', nullable: false })
  connectionId!: string;

  @Column({ type: 'text', name: 'state', nullable: false })
  state!: McpServerState;

  @Column({ type: 'text', name: 'error', nullable: true })
  error!: string | null;

  @Column({ type: 'json', name: 'warnings', nullable: false })
  warnings!: string[];

  @Column({ type: 'json', name: 'profile', nullable: true })
  profile!: ServerProfile | null;

  /** The last good tool list. It stays when its tools leave the catalog, to be compared with the next. */
  @Column({ type: 'text', name: 'list_hash', nullable: true })
  listHash!: string | null;

  /** Whether that list's tools are in the catalog. */
  @Column({ type: 'boolean', name: 'serving', nullable: false })
  serving!: boolean;

  @Column({ type: 'timestamptz', name: 'listed_at', nullable: true })
  listedAt!: Date | null;

  /** Failed attempts in a row. */
  @Column({ type: 'integer', name: 'failures', nullable: false })
  failures!: number;

  // Only the SQL of LeaseRepository uses the remaining columns, so they are not loaded.

  /** When the server is listed next, or null if it is disabled. */
  @Column({ type: 'timestamptz', name: 'due_at', nullable: true, select: false })
  dueAt?: Date | null;

  /** The number of the attempt that was started last. */
  @Column({ type: 'bigint', name: 'attempt', nullable: false, select: false })
  attempt?: string;

  /** Results of attempts up to this number are outdated, and are not stored. */
  @Column({ type: 'bigint', name: 'recorded_attempt', nullable: false, select: false })
  recordedAttempt?: string;
}

/** A listing as it is loaded, without the columns that schedule it. */
export type Listing = Omit<StoredListing, 'dueAt' | 'attempt' | 'recordedAttempt'>;

/** Whether a listing was made in the way that its server is reached now. A shared one always is. */
export function isCurrent(listing: Listing, server: Server): boolean {
  return listing.tenantId === HOST || listing.connectionId === server.connectionId;
}
