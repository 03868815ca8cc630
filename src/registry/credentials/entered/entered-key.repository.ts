import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, IsNull, Not, type Repository } from 'typeorm';
import { TENANT_OWNER } from '../../../core/common/credential-owner';
import { DATA_SOURCE } from '../../../core/database/data-source';
import { Database, Sql, Transaction, columnsOf } from '../../../core/database/database';
import { isEnteredFor } from '../../servers/rules/entered-values';
import { Server } from '../../servers/server.entity';
import { EnteredKey } from './entered-key.entity';

export type NewKey = Pick<EnteredKey, 'key' | 'ownerId' | 'header'>;

/** The list of what we have put in the secret store. A value is on it from before it is written until after it is removed. */
@Injectable()
export class EnteredKeyRepository {
  constructor(
    @InjectRepository(EnteredKey, DATA_SOURCE) private readonly keys: Repository<EnteredKey>,
    private readonly database: Database,
  ) {}

  /** Lists keys that are to be removed unless a server takes them within `time` milliseconds. */
  async announce(tenantId: string, keys: NewKey[], time: number): Promise<void> {
    await this.database.query(
      `INSERT INTO mcp.entered_keys (tenant_id, remove_at, key, owner, header)
       SELECT $1, now() + $2 * interval '1 ms', * FROM unnest($3::text[], $4::text[], $5::text[])`,
      [
        tenantId,
        time,
        ...columnsOf(keys.map(({ key, ownerId, header }) => [key, ownerId, header])),
      ],
    );
  }

  /** Gives announced keys to a server. False if one of them is unknown, or its time has run out. */
  async attach(tx: Transaction, { tenantId, id }: Server, keys: string[]): Promise<boolean> {
    const rows = await tx.query(
      `UPDATE mcp.entered_keys SET server_id = $2, remove_at = now()
       WHERE tenant_id = $1 AND key = ANY($3) AND server_id IS NULL AND remove_at > clock_timestamp()
       RETURNING key`,
      [tenantId, id, keys],
    );
    return rows.length === keys.length;
  }

  /** Takes keys from their server, which makes them due for removal. */
  async detach(tx: Transaction, tenantId: string, keys: string[]): Promise<void> {
    await tx.query(
      'UPDATE mcp.entered_keys SET server_id = NULL WHERE tenant_id = $1 AND key = ANY($2)',
      [tenantId, keys],
    );
  }

  /** The keys that one user, or every user, has entered for a server. */
  ofUsers(
    { tenantId, id }: Server,
    userId?: string,
    sql: Sql = this.database,
  ): Promise<EnteredKey[]> {
    return sql.using(this.keys, (rows) =>
      rows.findBy({ tenantId, serverId: id, ownerId: userId ?? Not(TENANT_OWNER.id) }),
    );
  }

  /** The key of each of a server's `userHeaders`, in order. Undefined unless the user has entered them all for its origin. */
  async completeSetOf(
    server: Server,
    userId: string,
  ): Promise<[header: string, key: string][] | undefined> {
    const { userHeaders, endpoint } = server.definition;
    const keys = new Map(
      (await this.ofUsers(server, userId)).map(({ header, key }) => [header, key]),
    );
    const set = userHeaders.map((name): [string, string] => [
      name,
      keys.get(name.toLowerCase()) ?? '',
    ]);
    return set.every(([, key]) => isEnteredFor(key, endpoint)) ? set : undefined;
  }

  /** Those of these keys that a server has. It waits for a transaction that is attaching one. */
  async attachedAmong(tenantId: string, keys: string[]): Promise<string[]> {
    const rows = await this.database.query<{ key: string; isAttached: boolean }>(
      `SELECT key, server_id IS NOT NULL AS "isAttached" FROM mcp.entered_keys
       WHERE tenant_id = $1 AND key = ANY($2) FOR UPDATE`,
      [tenantId, keys],
    );
    return rows.filter(({ isAttached }) => isAttached).map(({ key }) => key);
  }

  /** Some of the keys that are due for removal, of one tenant or of all. It skips any that is being attached. */
  due(limit: number, tenantId?: string): Promise<Pick<EnteredKey, 'key' | 'tenantId'>[]> {
    return this.database.query(
      `SELECT key, tenant_id AS "tenantId" FROM mcp.entered_keys
       WHERE server_id IS NULL AND remove_at <= now() AND ($1::text IS NULL OR tenant_id = $1)
       ORDER BY random() LIMIT $2 FOR UPDATE SKIP LOCKED`,
      [tenantId ?? null, limit],
    );
  }

  /** Makes all of a tenant's keys that no server has due at once. */
  async expire(tenantId: string): Promise<void> {
    await this.database.using(this.keys, (rows) =>
      rows.update({ tenantId, serverId: IsNull() }, { removeAt: () => 'now()' }),
    );
  }

  async delete(keys: string[]): Promise<void> {
    await this.database.using(this.keys, (rows) => rows.delete({ key: In(keys) }));
  }
}
