import { Injectable } from '@nestjs/common';
import { Database, type Transaction } from '../../core/database/database';
import { iso } from '../../core/database/history';
import type { ApiKey } from './api-key';

const COLUMNS = `id, tenant_id AS "tenantId", user_id AS "userId", role, toolset, description,
  last_characters AS "endsWith", ${iso('created_at')} AS "createdAt",
  ${iso('revoked_at')} AS "revokedAt"`;

/** Spans tenants: a key says which tenant calls, and whoever runs the server manages them all. */
@Injectable()
export class ApiKeyRepository {
  constructor(private readonly database: Database) {}

  list(tenantId?: string): Promise<ApiKey[]> {
    return this.database.query(
      `SELECT ${COLUMNS} FROM mcp.api_keys WHERE $1::text IS NULL OR tenant_id = $1 ORDER BY id`,
      [tenantId ?? null],
    );
  }

  async findBy(column: 'id' | 'hash', value: string): Promise<ApiKey | undefined> {
    const query = `SELECT ${COLUMNS} FROM mcp.api_keys WHERE ${column} = $1`;
    return (await this.database.query<ApiKey>(query, [value]))[0];
  }

  /** Holds until `tx` ends, so that of several replicas starting together only one sees none. */
  async isEmpty(tx: Transaction): Promise<boolean> {
    await tx.lock('api-keys');
    return (await tx.query('SELECT FROM mcp.api_keys LIMIT 1')).length === 0;
  }

  async insert(tx: Transaction, key: ApiKey, hash: string): Promise<void> {
    const { id, tenantId, userId, role, toolset, description, endsWith, createdAt } = key;
    await tx.query(
      `INSERT INTO mcp.api_keys
         (id, tenant_id, user_id, role, toolset, description, last_characters, created_at, hash)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
      [id, tenantId, userId, role, toolset, description, endsWith, createdAt, hash],
    );
  }

  /** Undefined if it was revoked already. */
  async revoke(tx: Transaction, { tenantId, id }: ApiKey): Promise<ApiKey | undefined> {
    const [revoked] = await tx.query<ApiKey>(
      `UPDATE mcp.api_keys SET revoked_at = now()
       WHERE tenant_id = $1 AND id = $2 AND revoked_at IS NULL RETURNING ${COLUMNS}`,
      [tenantId, id],
    );
    return revoked;
  }
}
