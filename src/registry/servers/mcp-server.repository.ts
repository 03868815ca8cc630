import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { Repository } from 'typeorm';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database, type Sql, type Transaction } from '../../core/database/database';
import { DeletedServers } from './deleted-servers.entity';
import { isServerName } from './rules/server-rules';
import { Server } from './server.entity';

const lockOf = (tenantId: string) => `servers:${tenantId}`;

/** The stored definitions. Every query names its tenant. */
@Injectable()
export class McpServerRepository {
  constructor(
    @InjectRepository(Server, DATA_SOURCE) private readonly servers: Repository<Server>,
    @InjectRepository(DeletedServers, DATA_SOURCE)
    private readonly deleted: Repository<DeletedServers>,
    private readonly database: Database,
  ) {}

  /** The tenant's servers, by name. */
  list(tenantId: string): Promise<Server[]> {
    return this.database.using(this.servers, (servers) =>
      servers.find({ where: { tenantId }, order: { name: 'ASC' } }),
    );
  }

  /** Undefined if the tenant has no server of this name. */
  async find(
    tenantId: string,
    name: string,
    sql: Sql = this.database,
  ): Promise<Server | undefined> {
    if (!isServerName(name)) return undefined;
    return (
      (await sql.using(this.servers, (servers) => servers.findOneBy({ tenantId, name }))) ??
      undefined
    );
  }

  /** A tenant's writes take turns, since the rules on names and counts span its servers. */
  inTurn<Result>(tenantId: string, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.database.transactionInTurn(lockOf(tenantId), work);
  }

  /** Finds a server after taking the lock of `inTurn`, in a transaction that has already begun. */
  async findForUpdate(tx: Transaction, tenantId: string, name: string) {
    await tx.lock(lockOf(tenantId));
    return this.find(tenantId, name, tx);
  }

  /** How many servers the tenant has, and one whose tool names could be mistaken for `name`'s. */
  async neighbours(tx: Transaction, tenantId: string, name: string) {
    const [row] = await tx.query<{ count: number; overlapping: string | null }>(
      `SELECT count(*)::int AS count,
         min(name) FILTER (WHERE starts_with(name, $2 || '_') OR starts_with($2, name || '_')) AS overlapping
       FROM mcp.servers WHERE tenant_id = $1`,
      [tenantId, name],
    );
    return { count: 0, overlapping: null, ...row };
  }

  /** Starts above the version of every deleted server, so that none of their ETags matches it. */
  async insert(tx: Transaction, server: Server): Promise<void> {
    const { tenantId } = server;
    const deleted = await tx.using(this.deleted, (rows) => rows.findOneBy({ tenantId }));
    server.version += deleted?.highestVersion ?? 0;
    await tx.using(this.servers, (servers) => servers.insert(server));
  }

  async update(tx: Transaction, { tenantId, id, ...fields }: Server): Promise<void> {
    await tx.using(this.servers, (servers) => servers.update({ tenantId, id }, fields));
  }

  async delete(tx: Transaction, { tenantId, id, version }: Server): Promise<void> {
    await tx.using(this.servers, (servers) => servers.delete({ tenantId, id }));
    await tx.query(
      `INSERT INTO mcp.deleted_servers AS stored VALUES ($1, $2)
       ON CONFLICT (tenant_id) DO UPDATE SET highest_version = greatest(stored.highest_version, $2)`,
      [tenantId, version],
    );
  }
}
