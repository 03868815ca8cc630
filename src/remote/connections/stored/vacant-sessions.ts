import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { ownerWithId } from '../../../core/common/credential-owner';
import { MINUTE, SECOND } from '../../../core/common/duration';
import { within } from '../../../core/common/waiting';
import type { Transaction } from '../../../core/database/database';
import { ChangeFeed } from '../../../core/events/change-feed';
import { EventBus } from '../../../core/events/event-bus';
import { Settings } from '../../../core/options/settings';
import { PeriodicTasks } from '../../../core/schedule/periodic-tasks';
import { ServerDirectory } from '../../../registry/connectors/server-directory';
import { switchedOffByHost } from '../../../registry/servers/server-access';
import { ServerHooks } from '../../../registry/servers/server-hooks';
import type { Server } from '../../../registry/servers/server.entity';
import type { ConnectionTarget } from '../connection';
import { ConnectionPool } from '../pool/connection-pool';
import { type SessionRecord, SessionStore } from './session-store';
import type { SessionRow } from './stored-session.repository';
import { StoredSessions } from './stored-sessions';

/** How long a stopping replica waits for another to take its streams, and then for the database. */
const HANDOVER_WAIT = SECOND;

declare module '../../../core/events/event-bus' {
  interface EventMap {
    /** A stopping replica was answering these sessions' pings. Each id maps to its time without use. */
    'sessions.offered': { idleFor: Record<string, number> };
  }
}

interface Reachable {
  id: string;
  target: ConnectionTarget;
  record: SessionRecord;
}

/**
 * Hands stored sessions over when a replica stops. It ends those that have expired, and those whose
 * server or credentials have changed.
 */
@Injectable()
export class VacantSessions implements OnModuleDestroy {
  private isStopping = false;

  constructor(
    private readonly store: SessionStore,
    private readonly sessions: StoredSessions,
    private readonly pool: ConnectionPool,
    private readonly directory: ServerDirectory,
    private readonly feed: ChangeFeed,
    private readonly settings: Settings,
    hooks: ServerHooks,
    events: EventBus,
    tasks: PeriodicTasks,
  ) {
    // These hooks also run without `encryptionKeys`, since rows may remain from when it was set.
    hooks.onWrite('sessions', async (tx, before, after) => {
      if (keepsSessions(before, after)) return;
      const vacant = (await this.endAll(tx, before)).filter(({ seats }) => seats.length === 0);
      tx.afterCommit(
        () => void this.delete(vacant.flatMap((row) => this.withTarget(row, [before]))),
      );
    });
    hooks.onGrant(async (tx, server, owner) => {
      await this.endAll(tx, server, owner);
    });
    const interval = store.isEnabled ? Math.min(store.renewalInterval, MINUTE) : 5 * MINUTE;
    tasks.start({ name: 'expired-sessions', interval, run: () => this.sweep() });
    events.on('sessions.offered', ({ idleFor }) => this.adopt(idleFor));
  }

  onModuleDestroy(): void {
    this.isStopping = true;
  }

  /** Leaves this replica's sessions open for the others, and for its successor. It never rejects. */
  async handOver(): Promise<void> {
    const seats = this.sessions.stop().filter(({ ending }) => !ending);
    if (seats.length === 0) return;
    const pinged = seats.filter(({ session }) => session.isPinged);
    if (pinged.length > 0 && !('embedded' in this.settings.database)) {
      const idleFor = Object.fromEntries(pinged.map((seat) => [seat.id, seat.idleFor]));
      const offered = this.feed.broadcast(['sessions.offered', { idleFor }]);
      const taken = Promise.allSettled([offered, ...pinged.map(({ peers }) => peers.first())]);
      await within(HANDOVER_WAIT, taken, () => {});
    }
    // If this fails, it is as if this replica had died: the sessions last until their leases run out.
    const left = Promise.all(seats.map((seat) => seat.depart()))
      .then((departures) => this.store.rows.leaveOpen(departures))
      .catch(() => {});
    await within(HANDOVER_WAIT, left, () => {});
  }

  private async adopt(idleFor: Record<string, number>): Promise<void> {
    if (this.isStopping) return;
    const offered = await this.locate(await this.store.rows.find(Object.keys(idleFor)));
    await Promise.allSettled(
      offered.map(({ id, target, record }) => this.pool.attend(target, record.user, idleFor[id]!)),
    );
  }

  private async sweep(): Promise<void> {
    for (let rows; !this.isStopping && (rows = await this.store.rows.takeExpired()).length > 0;) {
      await this.delete(await this.locate(rows));
    }
  }

  private async endAll(tx: Transaction, server: Server, owner?: string): Promise<SessionRow[]> {
    const rows = await this.store.rows.endAll(tx, server.id, owner);
    const ids = rows.map(({ id }) => id);
    if (ids.length > 0) await this.feed.publish(tx, ['sessions.ended', { ids }]);
    return rows;
  }

  /** Sends each session's DELETE. A server that cannot be reached keeps its session. */
  private async delete(sessions: Reachable[]): Promise<void> {
    await Promise.allSettled(
      sessions.map(({ target, record }) =>
        this.pool.deleteSession(target, record.user, record.transport),
      ),
    );
  }

  /** Those of the sessions whose servers are still reached in the same way. */
  private async locate(rows: SessionRow[]): Promise<Reachable[]> {
    const servers = new Map<string, Server[]>();
    for (const { tenantId } of rows) {
      if (!servers.has(tenantId))
        servers.set(tenantId, (await this.directory.peek(tenantId)).servers);
    }
    return rows.flatMap((row) => this.withTarget(row, servers.get(row.tenantId)!));
  }

  /** The session with its server. Empty if the server has changed or the row cannot be read. */
  private withTarget(row: SessionRow, servers: Server[]): Reachable[] {
    const server = servers.find(
      ({ id, connectionId }) => id === row.serverId && connectionId === row.connectionId,
    );
    const record = this.store.open(row);
    if (!server || !record || switchedOffByHost(server, this.settings)) return [];
    const target = { server, owner: ownerWithId(row.owner), dialect: record.profile.dialect };
    return [{ id: row.id, target, record }];
  }
}

function keepsSessions(before: Server, after: Server | undefined): boolean {
  return (
    before.connectionId === after?.connectionId &&
    before.definition.sessionScope === after.definition.sessionScope
  );
}
