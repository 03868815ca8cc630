import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { Repository } from 'typeorm';
import { HOST } from '../../core/common/caller';
import { TENANT_OWNER, ownerWithId } from '../../core/common/credential-owner';
import { SECOND } from '../../core/common/duration';
import type { McpServerState } from '../../core/common/mcp-types';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database, type Transaction, columnsOf } from '../../core/database/database';
import { SERVER_COLUMNS, serverOf } from '../../registry/servers/mcp-server.repository';
import { isPerUser } from '../../registry/servers/server-definition';
import { type Server, listedAs } from '../../registry/servers/server.entity';
import { type Listing, StoredListing } from '../catalog/listing.entity';
import { LISTING_COLUMNS } from '../catalog/listing.repository';
import type { ConnectionTarget } from '../connections/connection';

/** How long after a replica's death its listings pass to another. The holder keeps renewing. */
export const LEASE = 15 * SECOND;
const MAX_DUE_PER_READ = 20_000;

export interface ListingKey {
  tenantId: string;
  serverId: string;
  owner: string;
}

/** A listing that this replica has taken on, and holds the lease for. */
export interface Claim extends ConnectionTarget {
  /** Attempts are numbered in the order they start, so an older result never replaces a newer. */
  attempt: string;
  /** The last good tool list when the attempt began. */
  listHash: string | null;
}

export function keyOf({ serverId, owner }: Omit<ListingKey, 'tenantId'>): string {
  return `${serverId}${owner}`;
}

export function keyOfClaim({ server, owner }: Claim): string {
  return keyOf({ serverId: server.id, owner: owner.id });
}

/**
 * Which listings are due, and who is doing them. A lease is a due time pushed into the near future:
 * no lock is held while a server is asked, and the work of a dead replica simply falls due again.
 */
@Injectable()
export class LeaseRepository {
  constructor(
    @InjectRepository(StoredListing, DATA_SOURCE)
    private readonly listings: Repository<StoredListing>,
    private readonly database: Database,
  ) {}

  /**
   * The listings that are due, with healthy servers first. Of the shared copies of connectors, only
   * those in `sharedIds` are included.
   */
  due(sharedIds: string[]): Promise<ListingKey[]> {
    return this.database.query(
      `SELECT tenant_id AS "tenantId", server_id AS "serverId", owner FROM mcp.listings
       WHERE due_at <= now() AND (tenant_id <> $1 OR server_id = ANY($2))
       ORDER BY failures, due_at LIMIT ${MAX_DUE_PER_READ}`,
      [HOST, sharedIds],
    );
  }

  /** Claims those that are due and free, or with `force` all that still exist. */
  async claim(keys: ListingKey[], force: boolean): Promise<Claim[]> {
    if (keys.length === 0) return [];
    const rows = await this.database.transaction((tx) =>
      tx.query<Server & Omit<Claim, 'server' | 'owner'> & { owner: string }>(
        `WITH free AS (
           SELECT server_id, owner FROM mcp.listings
           JOIN unnest($1::uuid[], $2::text[]) AS wanted (server_id, owner) USING (server_id, owner)
           ${force ? '' : 'WHERE due_at <= now()'}
           ORDER BY server_id, owner FOR UPDATE OF listings ${force ? '' : 'SKIP LOCKED'}
         )
         UPDATE mcp.listings l
         SET due_at = now() + $3 * interval '1 ms', attempt = nextval('mcp.listing_attempts')
         FROM free JOIN mcp.server_definitions s ON s.id = free.server_id
         WHERE (l.server_id, l.owner) = (free.server_id, free.owner)
           AND l.connection_id = s.connection_id AND l.due_at IS NOT NULL
         RETURNING l.owner, l.attempt::text, l.profile ->> 'dialect' AS dialect,
           l.list_hash AS "listHash", ${SERVER_COLUMNS}`,
        [...columnsOf(keys.map((key) => [key.serverId, key.owner])), LEASE],
      ),
    );
    return rows.map(({ owner, attempt, dialect, listHash, ...server }) => ({
      server: serverOf(server),
      owner: ownerWithId(owner),
      attempt,
      dialect,
      listHash,
    }));
  }

  /** Renews these leases, or with zero gives them up. */
  async extend(claims: Claim[], milliseconds: number): Promise<void> {
    if (claims.length === 0) return;
    await this.database.query(
      `UPDATE mcp.listings SET due_at = now() + $4 * interval '1 ms'
       WHERE (server_id, owner) IN (
         SELECT server_id, owner FROM mcp.listings
         JOIN unnest($1::uuid[], $2::text[], $3::bigint[]) AS held (server_id, owner, attempt)
           USING (server_id, owner, attempt)
         WHERE recorded_attempt < attempt FOR UPDATE OF listings SKIP LOCKED)`,
      [...claimColumns(claims), milliseconds],
    );
  }

  /**
   * Makes listings due when a replica starts: those that new secrets or options may have mended, and
   * those of servers that announce changes, since a replica listens only to a server that it has listed.
   */
  async makeDueAfterStart(refreshInterval: number): Promise<void> {
    await this.database.query(
      `UPDATE mcp.listings SET due_at = now() WHERE (server_id, owner) IN (
         SELECT server_id, owner FROM mcp.listings
         WHERE attempt <= recorded_attempt AND due_at > now() + CASE
           WHEN state IN ('misconfigured', 'needs_authorization') THEN 0
           WHEN state = 'ready' AND profile -> 'capabilities' -> 'tools' ->> 'listChanged' = 'true' THEN 0
           ELSE $1::float8 END * interval '1 ms'
         FOR UPDATE SKIP LOCKED)`,
      [refreshInterval],
    );
  }

  /** Makes these listings due now, unless they are under way or backing off. */
  async makeDue(targets: ConnectionTarget[]): Promise<void> {
    if (targets.length === 0) return;
    await this.database.query(
      `UPDATE mcp.listings SET due_at = now() WHERE (server_id, owner) IN (
         SELECT server_id, owner FROM mcp.listings
         JOIN unnest($1::uuid[], $2::text[]) AS wanted (server_id, owner) USING (server_id, owner)
         WHERE attempt <= recorded_attempt AND due_at > now() AND state = 'ready'
         FOR UPDATE OF listings SKIP LOCKED)`,
      columnsOf(targets.map(({ server, owner }) => [server.id, owner.id])),
    );
  }

  /** Locks and returns, by attempt, the listings that no newer result or change has overtaken. */
  async lockCurrent(tx: Transaction, claims: Claim[]): Promise<Map<string, Listing>> {
    const rows = await tx.query<Listing & { attempt: string }>(
      `SELECT ${LISTING_COLUMNS}, claim.attempt::text FROM mcp.listings l
       JOIN unnest($1::uuid[], $2::text[], $3::bigint[]) AS claim (server_id, owner, attempt)
         USING (server_id, owner)
       WHERE l.recorded_attempt < claim.attempt ORDER BY server_id, owner FOR UPDATE OF l`,
      claimColumns(claims),
    );
    return new Map(rows.map(({ attempt, ...listing }) => [attempt, listing]));
  }

  /** Stores results, and ends each lease unless a later attempt now holds it. */
  async record(tx: Transaction, results: (Listing & { attempt: string; dueIn: number })[]) {
    if (results.length === 0) return;
    await tx.query(
      `UPDATE mcp.listings l SET state = r.state, error = r.error, warnings = r.warnings,
         profile = r.profile, list_hash = r."listHash", serving = r.serving, listed_at = r."listedAt",
         failures = r.failures, recorded_attempt = r.attempt,
         due_at = CASE WHEN l.attempt = r.attempt THEN now() + r."dueIn" * interval '1 ms' ELSE l.due_at END
       FROM json_to_recordset($1) AS r ("serverId" uuid, owner text, state text, error text,
         warnings json, profile json, "listHash" text, serving boolean, "listedAt" timestamptz,
         failures integer, attempt bigint, "dueIn" float8)
       WHERE (l.server_id, l.owner) = (r."serverId", r.owner)`,
      [JSON.stringify(results)],
    );
  }

  /** Creates new servers' listings, except where a shared copy or each user has the listing. */
  startServers(tx: Transaction, servers: Server[]): Promise<void> {
    const listed = servers.filter(
      (server) => listedAs(server).serverId === server.id && !isPerUser(server.definition),
    );
    return this.reset(
      tx,
      listed.map((server) => [server, TENANT_OWNER.id]),
      'pending',
    );
  }

  /**
   * Resets a server's listings after its connection has changed. Where users sign in themselves,
   * each user who had a listing keeps one.
   */
  async restartServer(tx: Transaction, server: Server): Promise<void> {
    if (listedAs(server).serverId !== server.id) {
      await tx.using(this.listings, (listings) =>
        listings.delete({ tenantId: server.tenantId, serverId: server.id }),
      );
      return;
    }
    const perUser = isPerUser(server.definition);
    const kept = await tx.query<{ owner: string }>(
      `WITH other_kind AS (DELETE FROM mcp.listings WHERE server_id = $1 AND (owner = '') = $2)
       SELECT owner FROM mcp.listings WHERE server_id = $1 AND owner <> '' AND $2`,
      [server.id, perUser],
    );
    await this.restart(tx, server, perUser ? kept.map(({ owner }) => owner) : [TENANT_OWNER.id]);
  }

  /** Drops these owners' tools, voids attempts under way, and makes them due unless disabled. */
  async restart(
    tx: Transaction,
    server: Server,
    owners: string[],
    state: McpServerState = 'pending',
  ) {
    await this.reset(
      tx,
      owners.map((owner) => [server, owner]),
      state,
    );
  }

  private async reset(tx: Transaction, listings: [Server, owner: string][], state: McpServerState) {
    if (listings.length === 0) return;
    const rows = listings.map(([{ id, tenantId, connectionId, definition }, owner]) => [
      id,
      owner,
      tenantId,
      connectionId,
      definition.enabled,
    ]);
    await tx.query(
      `INSERT INTO mcp.listings (server_id, owner, tenant_id, connection_id, state, due_at)
       SELECT id, owner, tenant, connection, $6, CASE WHEN enabled THEN now() END
       FROM unnest($1::uuid[], $2::text[], $3::text[], $4::uuid[], $5::boolean[])
         AS given (id, owner, tenant, connection, enabled)
       ON CONFLICT (server_id, owner) DO UPDATE SET connection_id = excluded.connection_id,
         state = excluded.state, error = NULL, warnings = '[]', profile = NULL, serving = false,
         listed_at = NULL, failures = 0, due_at = excluded.due_at, recorded_attempt = excluded.recorded_attempt`,
      [...columnsOf(rows), state],
    );
  }

  async remove(tx: Transaction, { tenantId, id }: Server, owner: string): Promise<void> {
    await tx.using(this.listings, (listings) => listings.delete({ tenantId, serverId: id, owner }));
  }
}

function claimColumns(claims: Claim[]): unknown[][] {
  return columnsOf(claims.map(({ server, owner, attempt }) => [server.id, owner.id, attempt]));
}
