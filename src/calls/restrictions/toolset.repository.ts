import { Injectable } from '@nestjs/common';
import { Database, type Transaction } from '../../core/database/database';
import { iso } from '../../core/database/history';
import type { McpToolset, McpToolsetDefinition } from './toolset';

const COLUMNS = `name, description, tools, resource_uris AS "mcpResourceUris",
  floor(extract(epoch FROM updated_at) * 1000)::float8 AS version,
  ${iso('created_at')} AS "createdAt", ${iso('updated_at')} AS "updatedAt"`;

@Injectable()
export class ToolsetRepository {
  constructor(private readonly database: Database) {}

  list(tenantId: string): Promise<McpToolset[]> {
    return this.database.query(
      `SELECT ${COLUMNS} FROM mcp.toolsets WHERE tenant_id = $1 ORDER BY name`,
      [tenantId],
    );
  }

  /** Makes a tenant's changes take turns, so that the cap and each audit entry's `before` hold. */
  inTurn<Result>(tenantId: string, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.database.transactionInTurn(`toolsets:${tenantId}`, work);
  }

  async find(tx: Transaction, tenantId: string, name: string) {
    const [row] = await tx.query<McpToolset>(
      `SELECT ${COLUMNS} FROM mcp.toolsets WHERE tenant_id = $1 AND name = $2`,
      [tenantId, name],
    );
    return row;
  }

  async count(tx: Transaction, tenantId: string): Promise<number> {
    const [row] = await tx.query<{ count: number }>(
      'SELECT count(*)::int AS count FROM mcp.toolsets WHERE tenant_id = $1',
      [tenantId],
    );
    return row?.count ?? 0;
  }

  /** The version is `updated_at` in milliseconds, so that must rise even if the clock does not. */
  async save(
    tx: Transaction,
    tenantId: string,
    name: string,
    { description, tools, mcpResourceUris }: Required<McpToolsetDefinition>,
  ): Promise<McpToolset> {
    const [row] = await tx.query<McpToolset>(
      `INSERT INTO mcp.toolsets AS stored (tenant_id, name, description, tools, resource_uris)
       VALUES ($1, $2, $3, $4, $5)
       ON CONFLICT (tenant_id, name) DO UPDATE
         SET description = $3, tools = $4, resource_uris = $5,
           updated_at = greatest(now(), stored.updated_at + interval '1 millisecond')
       RETURNING ${COLUMNS}`,
      [tenantId, name, description, tools, mcpResourceUris],
    );
    return row as McpToolset;
  }

  async delete(tx: Transaction, tenantId: string, name: string): Promise<void> {
    await tx.query('DELETE FROM mcp.toolsets WHERE tenant_id = $1 AND name = $2', [tenantId, name]);
  }
}
