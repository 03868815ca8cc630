import { Injectable } from '@nestjs/common';
import { HOST } from '../../core/common/caller';
import { Database, type Sql } from '../../core/database/database';
import { Server, listedAs } from '../../registry/servers/server.entity';
import type { Listing } from './listing.entity';

const MAX_WARNINGS = 60;

/** A listing's fields, from `mcp.listings l`. */
export const LISTING_COLUMNS = `l.server_id AS "serverId", l.owner, l.tenant_id AS "tenantId",
  l.connection_id AS "connectionId", l.state, l.error, l.warnings, l.profile,
  l.list_hash AS "listHash", l.serving, l.listed_at AS "listedAt", l.failures`;

/**
 * Reads what discovery has found, and adds warnings to it. `LeaseRepository` stores the results.
 */
@Injectable()
export class ListingRepository {
  constructor(private readonly database: Database) {}

  /** The listings that hold these servers' tools, of every owner or of some. */
  find(
    tenantId: string,
    { servers, owners }: { servers: Server[]; owners?: string[] },
    sql: Sql = this.database,
  ): Promise<Listing[]> {
    return sql.query(
      `SELECT ${LISTING_COLUMNS} FROM mcp.listings l
       WHERE tenant_id IN ($1, $2) AND server_id = ANY($3) AND ($4::text[] IS NULL OR owner = ANY($4))`,
      [tenantId, HOST, servers.map((server) => listedAs(server).serverId), owners ?? null],
    );
  }

  /** Adds a warning unless the listing has it. It is one statement, so that replicas cannot race. */
  async addWarning(
    { tenantId, serverId, owner }: Pick<Listing, 'tenantId' | 'serverId' | 'owner'>,
    warning: string,
  ): Promise<void> {
    await this.database.query(
      `UPDATE mcp.listings SET warnings = (warnings::jsonb || to_jsonb($4::text))::json
       WHERE tenant_id = $1 AND server_id = $2 AND owner = $3
         AND NOT warnings::jsonb @> to_jsonb($4::text) AND json_array_length(warnings) < ${MAX_WARNINGS}`,
      [tenantId, serverId, owner, warning],
    );
  }
}
