import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, IsNull, Not, type Repository } from 'typeorm';
import { DATA_SOURCE } from '../../../core/database/data-source';
import { Database, type Sql, columnsOf } from '../../../core/database/database';
import { StoredSession } from './stored-session.entity';

const BATCH = 100;
/**
 * Identifies this database and table. A restored dump or a clone has other object ids, and a
 * standby that takes over has the same.
 */
const HOME = `(SELECT oid || '/' || 'mcp.remote_sessions'::regclass::oid
  FROM pg_database WHERE datname = current_database())`;
/**
 * A row from another database is read without its ciphertext, so that a copy neither joins nor
 * deletes the original's sessions.
 */
const COLUMNS = `id, slot, tenant_id AS "tenantId", server_id AS "serverId", owner, seats,
  CASE WHEN home = ${HOME} THEN sealed END AS sealed,
  connection_id AS "connectionId", secrets_may_differ AS "secretsMayDiffer", last_seat AS "lastSeat"`;

export type SessionRow = Omit<StoredSession, 'home' | 'leasedUntil' | 'keptUntil'>;

/**
 * A replica's seat that is given up, and the milliseconds until the session is idle on that
 * replica.
 */
export interface Departure {
  id: string;
  seat: number;
  keepFor: number;
}

/** The stored sessions. Replicas race for them, so each change is one statement, in SQL. */
@Injectable()
export class StoredSessionRepository {
  constructor(
    @InjectRepository(StoredSession, DATA_SOURCE)
    private readonly sessions: Repository<StoredSession>,
    private readonly database: Database,
  ) {}

  /** False if the slot has a session already. */
  async insert(row: SessionRow, lease: number): Promise<boolean> {
    const inserted = await this.database.query(
      `INSERT INTO mcp.remote_sessions
         (id, slot, tenant_id, server_id, connection_id, owner, sealed, leased_until, home)
       VALUES ($1, $2, $3, $4, $5, $6, $7, ${after('$8')}, ${HOME})
       ON CONFLICT (slot) DO NOTHING RETURNING id`,
      [
        row.id,
        row.slot,
        row.tenantId,
        row.serverId,
        row.connectionId,
        row.owner,
        row.sealed,
        lease,
      ],
    );
    return inserted.length > 0;
  }

  /** Takes a seat in the slot's session, if it has one. The seat is the row's `lastSeat`. */
  async join(slot: string, lease: number): Promise<SessionRow | undefined> {
    const [row] = await this.database.query<SessionRow>(
      `UPDATE mcp.remote_sessions
       SET last_seat = last_seat + 1, seats = seats || last_seat + 1, leased_until = ${after('$2')}
       WHERE slot = $1 RETURNING ${COLUMNS}`,
      [slot, lease],
    );
    return row;
  }

  /** Leaves out those that have ended. */
  find(ids: string[]): Promise<SessionRow[]> {
    return this.database.query(
      `SELECT ${COLUMNS} FROM mcp.remote_sessions WHERE id = ANY($1) AND slot IS NOT NULL`,
      [ids],
    );
  }

  async seatsOf(id: string): Promise<number[]> {
    const row = await this.database.using(this.sessions, (sessions) =>
      sessions.findOne({ where: { id }, select: { seats: true } }),
    );
    return row?.seats ?? [];
  }

  async reseal(id: string, sealed: string): Promise<void> {
    await this.database.using(this.sessions, (sessions) =>
      sessions.update({ id, slot: Not(IsNull()) }, { sealed }),
    );
  }

  async setSecretsMayDiffer(where: { id: string } | { serverIds: string[] }, value: boolean) {
    const rows = 'id' in where ? where : { serverId: In(where.serverIds) };
    await this.database.using(this.sessions, (sessions) =>
      sessions.update(rows, { secretsMayDiffer: value }),
    );
  }

  /** Returns the ids of those that have not ended. */
  async renew(ids: string[], lease: number): Promise<Set<string>> {
    const rows = await this.database.query<Pick<SessionRow, 'id' | 'slot'>>(
      `UPDATE mcp.remote_sessions SET leased_until = ${after('$2')}
       WHERE id IN (${lockedInOrder('id = ANY($1)')}) RETURNING id, slot`,
      [ids, lease],
    );
    return new Set(rows.filter(({ slot }) => slot !== null).map(({ id }) => id));
  }

  /** Gives up one seat. True if the session is now over, and its row gone. */
  leave({ id, seat, keepFor }: Departure): Promise<boolean> {
    return this.database.transaction(async (tx) => {
      const [row] = await tx.query<{ isOver: boolean }>(
        `UPDATE mcp.remote_sessions SET seats = array_remove(seats, $2),
           kept_until = greatest(kept_until, CASE WHEN seats <> ARRAY[$2] THEN ${after('$3')} END)
         WHERE id = $1
         RETURNING seats = '{}' AND (slot IS NULL OR kept_until <= now()) AS "isOver"`,
        [id, seat, keepFor],
      );
      if (row?.isOver) await tx.using(this.sessions, (sessions) => sessions.delete({ id }));
      return row?.isOver ?? true;
    });
  }

  /** Gives up a stopping replica's seats. The sessions stay, even if no other replica is in them. */
  leaveOpen(departures: Departure[]): Promise<void> {
    return this.database.transaction(async (tx) => {
      const columns = columnsOf(departures.map(({ id, seat, keepFor }) => [id, seat, keepFor]));
      await tx.query(lockedInOrder('id = ANY($1)'), [columns[0]]);
      await tx.query(
        `UPDATE mcp.remote_sessions AS stored SET seats = array_remove(seats, seat),
           kept_until = greatest(kept_until, ${after('keep_for')})
         FROM unnest($1::uuid[], $2::integer[], $3::float8[]) AS departure (id, seat, keep_for)
         WHERE stored.id = departure.id`,
        columns,
      );
    });
  }

  /** Frees the slot. False if the session had ended already. */
  async end(sql: Sql, id: string): Promise<boolean> {
    const { affected } = await sql.using(this.sessions, (sessions) =>
      sessions.update({ id, slot: Not(IsNull()) }, { slot: null }),
    );
    return affected === 1;
  }

  /**
   * Ends the sessions with a server, or one owner's, and returns them as they were. A row with seats
   * stays without its ciphertext, so that the last replica to leave knows that it is the last.
   */
  async endAll(tx: Sql, serverId: string, owner?: string): Promise<SessionRow[]> {
    const rows = await tx.query<SessionRow>(
      `SELECT ${COLUMNS} FROM mcp.remote_sessions
       WHERE server_id = $1 AND owner = coalesce($2, owner) ORDER BY id FOR UPDATE`,
      [serverId, owner ?? null],
    );
    if (rows.length === 0) return rows;
    await tx.query(
      `WITH vacant AS (DELETE FROM mcp.remote_sessions WHERE id = ANY($1) AND seats = '{}')
       UPDATE mcp.remote_sessions SET slot = NULL, sealed = NULL WHERE id = ANY($1) AND seats <> '{}'`,
      [rows.map(({ id }) => id)],
    );
    return rows;
  }

  /** Deletes and returns some of the sessions that are idle, and that no living replica is in. */
  takeExpired(): Promise<SessionRow[]> {
    return this.database.query(
      `DELETE FROM mcp.remote_sessions WHERE id = ANY(ARRAY(
         SELECT id FROM mcp.remote_sessions
         WHERE (seats = '{}' OR leased_until < now()) AND (slot IS NULL OR kept_until < now())
         LIMIT ${BATCH} FOR UPDATE SKIP LOCKED
       )) RETURNING ${COLUMNS}`,
    );
  }
}

function after(milliseconds: string): string {
  return `now() + ${milliseconds} * interval '1 ms'`;
}

/** Two replicas that change many of the same rows would otherwise deadlock. */
function lockedInOrder(condition: string): string {
  return `SELECT id FROM mcp.remote_sessions WHERE ${condition} ORDER BY id FOR UPDATE`;
}
