import { Injectable } from '@nestjs/common';
import { DAY, SECOND } from '../../../core/common/duration';
import { Database } from '../../../core/database/database';
import { KeyRotation } from '../../../core/encryption/key-rotation';
import { Keyring } from '../../../core/encryption/keyring';
import { ChangeFeed } from '../../../core/events/change-feed';
import { Settings } from '../../../core/options/settings';
import type { ServerProfile, SessionUser } from '../connection';
import type { SavedTransport } from '../transport/http-transport';
import { type SessionRow, StoredSessionRepository } from './stored-session.repository';

/** Keeps a time within what PostgreSQL can add up, however long `sessionIdleTimeout` is. */
const LONGEST_IDLE_TIME = 3650 * DAY;
/** How late a replica may be in renewing its leases. */
const LEASE_GRACE = 2 * SECOND;

declare module '../../../core/events/event-bus' {
  interface EventMap {
    /** No further request may go into these stored sessions. */
    'sessions.ended': { ids: string[] };
  }
}

/** What another replica needs to go on in a session. It is stored only as ciphertext. */
export interface SessionRecord {
  transport: SavedTransport;
  profile: ServerProfile;
  user: SessionUser;
  /** A hash of the secrets with which the session was opened. */
  secrets: string | undefined;
  /** The secret under which the replicas in the session write to each other. */
  mail: string;
}

type RowName = Pick<SessionRow, 'tenantId' | 'serverId' | 'connectionId' | 'owner' | 'id'>;

/** Says whether and for how long sessions are stored, and seals them. */
@Injectable()
export class SessionStore {
  /** False without `encryptionKeys`, and for a database that ends with this process. */
  readonly isEnabled: boolean;
  readonly idleTime: number;
  readonly renewalInterval: number;
  /**
   * Long enough that a session which was used just before a missed renewal does not expire early.
   */
  readonly lease: number;

  constructor(
    readonly rows: StoredSessionRepository,
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly feed: ChangeFeed,
    rotation: KeyRotation,
    settings: Settings,
  ) {
    const isLasting =
      !('embedded' in settings.database) || settings.database.embedded !== ':memory:';
    this.isEnabled = isLasting && keyring.currentId !== undefined;
    this.idleTime = Math.min(settings.sessionIdleTimeout, LONGEST_IDLE_TIME);
    this.renewalInterval = this.idleTime / 4;
    this.lease = this.idleTime + this.renewalInterval + LEASE_GRACE;
    const context = ['tenant_id', 'server_id', 'connection_id', 'owner', 'id'];
    rotation.register('sessions', [{ name: 'remote_sessions', primaryKey: ['id'], context }]);
  }

  seal(row: RowName, record: SessionRecord): string {
    return this.keyring.seal(record, contextOf(row));
  }

  /** Undefined if the record is erased, altered, or under a key that this replica lacks. */
  open(row: SessionRow): SessionRecord | undefined {
    try {
      return this.keyring.open<SessionRecord>(row.sealed ?? '', contextOf(row));
    } catch {
      return undefined;
    }
  }

  /** Makes room for a new session, and tells the replicas that are in this one. */
  end(id: string): Promise<void> {
    return this.database.transaction(async (tx) => {
      if (await this.rows.end(tx, id))
        await this.feed.publish(tx, ['sessions.ended', { ids: [id] }]);
    });
  }
}

function contextOf({ tenantId, serverId, connectionId, owner, id }: RowName): string[] {
  return [tenantId, serverId, connectionId, owner, id];
}
