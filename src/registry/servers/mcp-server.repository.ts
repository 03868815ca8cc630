import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { Repository } from 'typeorm';
import { HOST } from '../../core/common/caller';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database, type Sql, type Transaction } from '../../core/database/database';
import { DeletedServers } from './deleted-servers.entity';
import { RemovedAccess } from './removed-access.entity';
import { isServerName } from './rules/server-rules';
import { Server, ServerKey, tenantServerKey } from './server.entity';

const lockOf = (tenantId: string) => `servers:${tenantId}`;

/** The stored definitions. Every query names its tenant. */
@Injectable()
export class McpServerRepository {
  constructor(
    @InjectRepository(Server, DATA_SOURCE) private readonly servers: Repository<Server>,
    @InjectRepository(DeletedServers, DATA_SOURCE)
    private readonly deleted: Repository<DeletedServers>,
    @InjectRepository(RemovedAccess, DATA_SOURCE)
    private readonly removedAccess: Repository<RemovedAccess>,
    private readonly database: Database,
  ) {}

  /** Every row of the tenant, by name. `ServerDirectory` says which servers the tenant has. */
  list(tenantId: string): Promise<Server[]> {
    return this.database.using(this.servers, (servers) =>
      servers.find({ where: { tenantId }, order: { name: 'ASC' } }),
    );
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
    return (
      (await sql.using(this.servers, (servers) => servers.findOneBy({ tenantId, userId, name }))) ??
      undefined
    );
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

  /**
   * How many servers the same owner has, how many personal ones the whole tenant has, and a server of
   * the same owner whose tool names could be mistaken for this one's.
   */
  async neighbours(tx: Transaction, { tenantId, userId, name }: ServerKey) {
    const [row] = await tx.query<{ count: number; personal: number; overlapping: string | null }>(
      `SELECT count(*) FILTER (WHERE user_id = $3)::int AS count,
         count(*) FILTER (WHERE user_id <> '')::int AS personal,
         min(name) FILTER (WHERE user_id = $3
           AND (starts_with(name, $2 || '_') OR starts_with($2, name || '_'))) AS overlapping
       FROM mcp.servers WHERE tenant_id = $1 AND connector IS NULL`,
      [tenantId, name, userId],
    );
    return { count: 0, personal: 0, overlapping: null, ...row };
  }

  /** Starts above the version of every deleted server, so that none of their ETags matches it. */
  async insert(tx: Transaction, server: Server): Promise<void> {
    const { tenantId } = server;
    const deleted = await tx.using(this.deleted, (rows) => rows.findOneBy({ tenantId }));
    // A connector that every tenant has was shown with its version before it had a row.
    if (server.connector?.isChosen !== false) server.version += deleted?.highestVersion ?? 0;
    await tx.using(this.servers, (servers) => servers.insert(server));
  }

  /** Marks these of the host's copies as wanted, and deletes those that have long not been. Returns the ids that exist. */
  async keepSharedCopies(tx: Transaction, ids: string[], keptFor: number): Promise<string[]> {
    const rows = await tx.query<{ id: string }>(
      `WITH unwanted AS (DELETE FROM mcp.servers
         WHERE tenant_id = $1 AND id <> ALL($2) AND updated_at < now() - $3 * interval '1 ms')
       UPDATE mcp.servers SET updated_at = now() WHERE tenant_id = $1 AND id = ANY($2) RETURNING id`,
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
