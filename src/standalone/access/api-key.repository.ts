import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Equal, IsNull, Not, type Repository } from 'typeorm';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database, type Sql, type Transaction } from '../../core/database/database';
import type { ApiKey } from './api-key';
import { StoredApiKey } from './api-key.entity';

/**
 * The stored API keys. Unlike other repositories it reads across tenants: the key is what tells us
 * the caller's tenant, and whoever runs the server manages the keys of all of them.
 */
@Injectable()
export class ApiKeyRepository {
  constructor(
    @InjectRepository(StoredApiKey, DATA_SOURCE) private readonly keys: Repository<StoredApiKey>,
    private readonly database: Database,
  ) {}

  /** Lists one tenant's keys, or all keys if no tenant is given, oldest first. */
  async list(tenantId?: string): Promise<ApiKey[]> {
    const where = tenantId === undefined ? {} : { tenantId };
    const rows = await this.database.using(this.keys, (keys) =>
      keys.find({ where, order: { id: 'ASC' } }),
    );
    return rows.map(apiKeyOf);
  }

  /** A tenant's working keys, newest first. With `toolset`, only those that are confined to it. */
  async working(sql: Sql, tenantId: string, toolset?: string): Promise<ApiKey[]> {
    const where = { tenantId, revokedAt: IsNull(), ...(toolset !== undefined && { toolset }) };
    const rows = await sql.using(this.keys, (keys) => keys.find({ where, order: { id: 'DESC' } }));
    return rows.map(apiKeyOf);
  }

  countWorking(tx: Transaction, tenantId: string): Promise<number> {
    return tx.using(this.keys, (keys) => keys.countBy({ tenantId, revokedAt: IsNull() }));
  }

  async lastRevoked(tenantId: string, take: number): Promise<ApiKey[]> {
    const where = { tenantId, revokedAt: Not(IsNull()) };
    const rows = await this.database.using(this.keys, (keys) =>
      keys.find({ where, order: { revokedAt: 'DESC' }, take }),
    );
    return rows.map(apiKeyOf);
  }

  async findBy(
    column: 'id' | 'hash',
    value: string,
    sql: Sql = this.database,
  ): Promise<ApiKey | undefined> {
    const row = await sql.using(this.keys, (keys) => keys.findOneBy({ [column]: Equal(value) }));
    return row ? apiKeyOf(row) : undefined;
  }

  /** The lock lasts until `tx` ends, so that only one of several starting replicas finds no key. */
  async lockAndCheckEmpty(tx: Transaction): Promise<boolean> {
    await tx.lock('api-keys');
    return !(await tx.using(this.keys, (keys) => keys.exists()));
  }

  async insert(tx: Transaction, key: ApiKey, hash: string): Promise<void> {
    const row = { ...key, hash, createdAt: new Date(key.createdAt), revokedAt: null };
    await tx.using(this.keys, (keys) => keys.insert(row));
  }

  /** Returns the revoked key, or undefined if it had been revoked before. */
  async revoke(tx: Transaction, { tenantId, id }: ApiKey): Promise<ApiKey | undefined> {
    const { affected } = await tx.using(this.keys, (keys) =>
      keys.update({ tenantId, id, revokedAt: IsNull() }, { revokedAt: () => 'now()' }),
    );
    return affected ? this.findBy('id', id, tx) : undefined;
  }
}

function apiKeyOf({ hash: _hash, createdAt, revokedAt, ...fields }: StoredApiKey): ApiKey {
  return {
    ...fields,
    createdAt: createdAt.toISOString(),
    revokedAt: revokedAt?.toISOString() ?? null,
  };
}
