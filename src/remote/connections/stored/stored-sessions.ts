import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Groups } from '../../../core/common/collections';
import { McpCatalogError } from '../../../core/common/errors';
import { contentHash } from '../../../core/common/json/json';
import { randomSecret } from '../../../core/encryption/sealing';
import { EventBus } from '../../../core/events/event-bus';
import { Mailboxes } from '../../../core/events/mailboxes';
import { PeriodicTasks } from '../../../core/schedule/periodic-tasks';
import type { ConnectionTarget, SessionUser } from '../connection';
import type { Session } from '../sessions/session';
import type { SessionKeeper, SessionSource } from '../sessions/session-keeper';
import { StatefulSession } from '../sessions/stateful-session';
import { Seat } from './seat';
import { type SessionRecord, SessionStore } from './session-store';
import type { SessionRow } from './stored-session.repository';

/** A further round is needed only if another replica stores or ends a session at that very moment. */
const MAX_ROUNDS = 3;

/** One user's place on one connection, which holds one session at a time. */
interface Slot {
  key: string;
  target: ConnectionTarget;
  user: SessionUser;
  keeper: SessionKeeper;
  /** This replica's seat in the latest session. */
  seat?: Seat;
}

/** Finds a user's session in the database, or stores a new one, and keeps this replica's seats. */
@Injectable()
export class StoredSessions {
  private readonly seats = new Groups<Seat>();
  private isStopped = false;

  constructor(
    private readonly store: SessionStore,
    private readonly mailboxes: Mailboxes,
    events: EventBus,
    tasks: PeriodicTasks,
  ) {
    if (!store.isEnabled) return;
    const interval = store.renewalInterval;
    tasks.start({ name: 'session-leases', interval, run: () => this.renew() });
    events.on('sessions.ended', ({ ids }) => this.onEnded(ids));
    events.on('cache.reset', () => this.renew().catch(() => {}));
    // The replicas that are in a session compare the secrets themselves. This is for the others.
    const doubtSecrets = (serverIds: string[]) =>
      store.rows.setSecretsMayDiffer({ serverIds }, true);
    events.on('secrets.changed', ({ serverIds }, local) => local && doubtSecrets(serverIds));
    events.on(
      'secret.rotated',
      ({ serverId, endsSessions }, local) => local && endsSessions && doubtSecrets([serverId]),
    );
  }

  /** Where a user's channel gets its sessions. It is undefined if none are stored. */
  sourceFor(
    target: ConnectionTarget,
    user: SessionUser,
    keeper: SessionKeeper,
  ): SessionSource | undefined {
    if (!this.store.isEnabled) return undefined;
    const { tenantId, id, connectionId } = target.server;
    const key = contentHash([tenantId, id, connectionId, target.owner.id, user.key]);
    const slot = { key, target, user, keeper };
    return (handshake) => this.open(slot, handshake);
  }

  /** Returns this replica's seats, and takes no more. */
  stop(): Seat[] {
    this.isStopped = true;
    return this.seats.all();
  }

  private async open(slot: Slot, handshake: () => Promise<Session>): Promise<Session> {
    const { keeper } = slot;
    // A retired connection's credentials may be out of date, so it neither joins nor stores
    // sessions.
    const isPrivate = () => this.isStopped || keeper.retired;
    await slot.seat?.ending;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const mayBeStored = !isPrivate() && (round > 0 || keeper.expectsSessionId);
      const joined = mayBeStored && (await this.join(slot));
      if (joined) return joined;

      const session = await handshake();
      if (isPrivate() || !(session instanceof StatefulSession)) return session;
      let isOurs = false;
      try {
        isOurs = await this.claim(slot, session);
        if (isOurs) return session;
      } finally {
        if (!isOurs) session.close();
      }
    }
    const message = 'Other replicas keep replacing the session with this server. Try again.';
    throw new McpCatalogError('unavailable', message, { retryAfter: 1 });
  }

  private async join(slot: Slot): Promise<Session | undefined> {
    const { store } = this;
    const { keeper } = slot;
    const row = await store.rows.join(slot.key, store.lease);
    if (!row) return undefined;
    const record = store.open(row);
    if (!record) {
      await store.end(row.id);
      await store.rows.leave({ id: row.id, seat: row.lastSeat, keepFor: 0 });
      return undefined;
    }
    const session = await keeper.resume(record.transport, record.profile);
    const seat = this.takeSeat(slot, row, record, session);
    if (!row.secretsMayDiffer) return session;
    if (record.secrets === keeper.secretsHash) {
      // If this fails, the next replica to join compares again.
      store.rows.setSecretsMayDiffer({ id: row.id }, false).catch(() => {});
      return session;
    }
    seat.end();
    session.close();
    await seat.ending;
    return undefined;
  }

  /**
   * Stores a new session if it has a session id. Returns false if another replica stored one first.
   */
  private async claim(slot: Slot, session: StatefulSession): Promise<boolean> {
    const transport = session.transport.save();
    if (!transport) return true;
    const { target, user, keeper } = slot;
    const { tenantId, userId, role, groups, toolset } = user.caller;
    const record = {
      transport,
      profile: session.profile,
      user: { key: user.key, caller: { tenantId, userId, role, groups, toolset } },
      secrets: keeper.secretsHash,
      mail: randomSecret(),
    };
    const name = {
      id: randomUUID(),
      tenantId: target.server.tenantId,
      serverId: target.server.id,
      connectionId: target.server.connectionId,
      owner: target.owner.id,
    };
    const sealed = this.store.seal(name, record);
    const row = {
      ...name,
      slot: slot.key,
      sealed,
      secretsMayDiffer: false,
      seats: [0],
      lastSeat: 0,
    };
    if (!(await this.store.rows.insert(row, this.store.lease))) return false;
    const seat = this.takeSeat(slot, row, record, session);
    // The change that retired the connection may have come too early to find this row.
    if (keeper.retired) seat.end();
    return true;
  }

  private takeSeat(slot: Slot, row: SessionRow, record: SessionRecord, session: StatefulSession) {
    const { store, mailboxes } = this;
    const onLeft = () => this.seats.delete(row.id, seat);
    const seat: Seat = new Seat(row, record, session, {
      store,
      mailboxes,
      keeper: slot.keeper,
      onLeft,
    });
    this.seats.add(row.id, seat);
    return (slot.seat = seat);
  }

  private async renew(): Promise<void> {
    const ids = this.seats.keys();
    if (ids.length === 0) return;
    const live = await this.store.rows.renew(ids, this.store.lease);
    this.onEnded(ids.filter((id) => !live.has(id)));
  }

  private onEnded(ids: string[]): void {
    for (const seat of ids.flatMap((id) => [...this.seats.of(id)])) seat.onEnded();
  }
}
