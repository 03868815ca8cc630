import { Injectable } from '@nestjs/common';
import { Database, columnsOf } from '../../../../core/database/database';
import type { SealContext } from '../../../../core/encryption/keyring';

const PAGE_SIZE = 500;

/** For each table that keeps ciphertext for long: what tells a server's rows apart, and the context. */
export const SEALED_TABLES = [
  { name: 'oauth_grants', part: 'owner', context: 'issuer, owner' },
  { name: 'oauth_clients', part: 'issuer', context: 'issuer' },
] as const;

export type SealedTable = (typeof SEALED_TABLES)[number];

export interface Ciphertext {
  tenantId: string;
  serverId: string;
  part: string;
  context: SealContext;
  sealed: string;
}

/** Every tenant's ciphertext, since the keys belong to the whole installation. */
@Injectable()
export class CiphertextRepository {
  constructor(private readonly database: Database) {}

  /** The next page of what was sealed with any other key. */
  notUnder(keyId: string, table: SealedTable, after?: Ciphertext): Promise<Ciphertext[]> {
    return this.database.query(
      `SELECT tenant_id AS "tenantId", server_id AS "serverId", ${table.part} AS part, sealed,
         ARRAY[tenant_id, server_id::text, binding, ${table.context}] AS context
       FROM mcp.${table.name}
       WHERE NOT starts_with(sealed, $1)
         AND ($2::uuid IS NULL OR (server_id, ${table.part}) > ($2, $3))
       ORDER BY server_id, ${table.part} LIMIT ${PAGE_SIZE}`,
      [keyId, after?.serverId ?? null, after?.part ?? null],
    );
  }

  /** Skips a row that has changed since it was read, as by a refresh. */
  async replace(table: SealedTable, changes: [Ciphertext, resealed: string][]): Promise<void> {
    if (changes.length === 0) return;
    await this.database.query(
      `UPDATE mcp.${table.name} SET sealed = change.after
       FROM unnest($1::text[], $2::uuid[], $3::text[], $4::text[], $5::text[])
         AS change (tenant, server, part, before, after)
       WHERE tenant_id = change.tenant AND server_id = change.server
         AND ${table.part} = change.part AND sealed = change.before`,
      columnsOf(changes.map(([row, to]) => [row.tenantId, row.serverId, row.part, row.sealed, to])),
    );
  }
}
