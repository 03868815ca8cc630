import { Injectable } from '@nestjs/common';
import type { McpServerState } from '../../core/common/mcp-types';
import { Database, type Sql } from '../../core/database/database';
import type { ServerProfile } from '../connections/connection';

/** What discovery last found on one server with one owner's credentials. */
export interface Listing {
  serverId: string;
  owner: string;
  tenantId: string;
  connectionId: string;
  state: McpServerState;
  error: string | null;
  warnings: string[];
  profile: ServerProfile | null;
  /** The last good list. It stays after its tools are dropped, as what the next is compared to. */
  listHash: string | null;
  /** Whether that list's tools are in the catalog. */
  serving: boolean;
  listedAt: Date | null;
  /** Failed attempts in a row. */
  failures: number;
}

export const LISTING_COLUMNS = `l.server_id AS "serverId", l.owner, l.tenant_id AS "tenantId",
  l.connection_id AS "connectionId", l.state, l.error, l.warnings, l.profile,
  l.list_hash AS "listHash", l.serving, l.listed_at AS "listedAt", l.failures`;

const MAX_WARNINGS = 60;

@Injectable()
export class ListingRepository {
  constructor(private readonly database: Database) {}

  /** The listings of these servers, of every owner or of some. */
  find(
    tenantId: string,
    { serverIds, owners }: { serverIds: string[]; owners?: string[] },
    sql: Sql = this.database,
  ): Promise<Listing[]> {
    return sql.query(
      `SELECT ${LISTING_COLUMNS} FROM mcp.listings l
       WHERE tenant_id = $1 AND server_id = ANY($2) AND ($3::text[] IS NULL OR owner = ANY($3))`,
      [tenantId, serverIds, owners ?? null],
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
