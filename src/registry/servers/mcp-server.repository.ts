import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { Repository } from 'typeorm';
import { HOST } from '../../core/common/caller';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database, type Sql, type Transaction } from '../../core/database/database';

import { RemovedAccess } from './removed-access.entity';
import { isServerName } from './rules/server-rules';
import { withDefaults } from './server-definition';
import { type RosterEntry, ServerRoster } from './server-roster';
import { Server, ServerKey, fieldsOf, tenantServerKey } from './server.entity';

/** A server's fields, from `mcp.server_definitions s`. Pass each row through `serverOf`. */
export const SERVER_COLUMNS = `s.id, s.tenant_id AS "tenantId", s.name, s.user_id AS "userId",
  s.disabled_by AS "disabledBy", s.connector, s.definition, s.connection_id AS "connectionId",
  s.pinned_list_hash AS "pinnedListHash", s.version, s.created_at AS "createdAt",
  s.updated_at AS "updatedAt"`;

export function serverOf(row: Server): Server {
  return { ...fieldsOf(row), definition: withDefaults(row.definition) };
}

const lockOf = (tenantId: string) => `servers:${tenantId}`;

/** The stored definitions. Every query names its tenant. */
@Injectable()
export class McpServerRepository {
  constructor(
    @InjectRepository(Server, DATA_SOURCE) private readonly servers: Repository<Server>,
    @InjectRepository(RemovedAccess, DATA_SOURCE)
    private readonly removedAccess: Repository<RemovedAccess>,
    private readonly database: Database,
  ) {}

  /** Every row of the tenant, by name. `ServerDirectory` says which servers the tenant has. */
  async list(tenantId: string): Promise<Server[]> {
    const rows = await this.database.query<Server>(
      `SELECT ${SERVER_COLUMNS} FROM mcp.server_definitions s WHERE tenant_id = $1 ORDER BY name`,
      [tenantId],
    );
    return rows.map(serverOf);
  }

  /** The rows of the whole tenant that have this name, or one that clashes with it. */
  async listClashing(tenantId: string, name: string): Promise<Server[]> {
    const rows = await this.database.query<Server>(
      `SELECT ${SERVER_COLUMNS} FROM mcp.server_definitions s WHERE tenant_id = $1 AND user_id = ''
       AND (name = $2 OR starts_with(name, $2 || '_') OR starts_with($2, name || '_')) ORDER BY name`,
      [tenantId, name],
    );
    return rows.map(serverOf);
  }

  /** Undefined if the tenant has no server of this name. */
  find(tenantId: string, name: string, sql?: Sql): Promise<Server | undefined> {
    return this.findByKey(tenantServerKey(tenantId, name), sql);
  }

  async findByKey(
    { tenantId, userId, name }: ServerKey,
    sql: Sql = this.database,
  ): Promise<Server | undefined> {
    if (!isServerName(name)) return undefined;
    const [row] = await sql.query<Server>(
      `SELECT ${SERVER_COLUMNS} FROM mcp.server_definitions s WHERE tenant_id = $1 AND user_id = $2 AND name = $3`,
      [tenantId, userId, name],
    );
    return row && serverOf(row);
  }

  /** Who could use each of the tenant's deleted servers, where that was not everyone. */
  listRemovedAccess(tenantId: string): Promise<RemovedAccess[]> {
    return this.database.using(this.removedAccess, (rows) => rows.findBy({ tenantId }));
  }

  /** A tenant's writes take turns, since the rules on names and counts span its servers. */
  inTurn<Result>(tenantId: string, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.database.transactionInTurn(lockOf(tenantId), work);
  }

  /** Finds a server after taking the lock of `inTurn`, in a transaction that has already begun. */
  async findForUpdate(tx: Transaction, key: ServerKey) {
    await tx.lock(lockOf(key.tenantId));
    return this.findByKey(key, tx);
  }

  async roster(tx: Transaction, tenantId: string): Promise<ServerRoster> {
    const [row] = await tx.query<{ entries: RosterEntry[] | null; highest: number | null }>(
      `SELECT (SELECT highest_version FROM mcp.deleted_servers WHERE tenant_id = $1) AS highest,
         json_agg(entry) AS entries
       FROM (SELECT user_id AS "userId", name, connector IS NOT NULL AS "isConnector"
         FROM mcp.server_definitions WHERE tenant_id = $1) entry`,
      [tenantId],
    );
    return new ServerRoster(row?.entries ?? [], row?.highest ?? 0);
  }

  async insert(tx: Transaction, servers: Server[]): Promise<void> {
    await tx.query(
      `INSERT INTO mcp.server_definitions (id, tenant_id, name, user_id, disabled_by, connector, definition,
         connection_id, pinned_list_hash, version, created_at, updated_at)
       SELECT * FROM json_to_recordset($1) AS given (id uuid, "tenantId" text, name text,
         "userId" text, "disabledBy" text, connector jsonb, definition jsonb, "connectionId" uuid,
         "pinnedListHash" text, version integer, "createdAt" timestamptz, "updatedAt" timestamptz)`,
      [JSON.stringify(servers)],
    );
  }

  /** Marks these copies of the host's as in use, and deletes any that has been unused for `keptFor`. Returns those of `ids` that exist. */
  async keepSharedCopies(tx: Transaction, ids: string[], keptFor: number): Promise<string[]> {
    const rows = await tx.query<{ id: string }>(
      `WITH unwanted AS (DELETE FROM mcp.server_definitions
         WHERE tenant_id = $1 AND id <> ALL($2) AND updated_at < now() - $3 * interval '1 ms')
       UPDATE mcp.server_definitions SET updated_at = now() WHERE tenant_id = $1 AND id = ANY($2) RETURNING id`,
      [HOST, ids, keptFor],
    );
    return rows.map(({ id }) => id);
  }

  async update(tx: Transaction, { tenantId, id, ...fields }: Server): Promise<void> {
    await tx.using(this.servers, (servers) => servers.update({ tenantId, id }, fields));
  }

  async delete(
    tx: Transaction,
    { tenantId, userId, id, name, version, definition: { access } }: Server,
  ): Promise<void> {
    await tx.using(this.servers, (servers) => servers.delete({ tenantId, id }));
    if (userId === '') {
      await tx.using<RemovedAccess, unknown>(this.removedAccess, (rows) =>
        access
          ? rows.upsert({ tenantId, name, access }, ['tenantId', 'name'])
          : rows.delete({ tenantId, name }),
      );
    }
    await tx.query(
      `INSERT INTO mcp.deleted_servers AS stored VALUES ($1, $2)
       ON CONFLICT (tenant_id) DO UPDATE SET highest_version = greatest(stored.highest_version, $2)`,
      [tenantId, version],
    );
  }
}
