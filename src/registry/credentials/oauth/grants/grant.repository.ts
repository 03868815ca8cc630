import { Injectable } from '@nestjs/common';
import { Database, type Transaction } from '../../../../core/database/database';
import { iso } from '../../../../core/database/history';
import { Keyring } from '../../../../core/encryption/keyring';
import type { Server } from '../../../servers/server.entity';
import type { Authority, OAuthClient } from '../issuers/authority';
import { MAX_SCOPES } from '../issuers/scopes';
import type { Tokens } from '../issuers/token-endpoint';
import { OF_SERVER, keyOf } from './binding';

/** All that it takes to use, renew and revoke a sign-in. It is stored only as ciphertext. */
export interface Grant {
  authority: Authority;
  client: OAuthClient;
  /** What the sign-in asked for. */
  scopes: string[];
  tokens: Tokens;
}

export interface GrantRow {
  owner: string;
  issuer: string;
  sealed: string;
  /** Replaced with the tokens, so that a slow writer never undoes a newer write. */
  revision: string;
  /** Scopes that the server has demanded, which each later sign-in asks for. */
  demandedScopes: string[];
  connectedBy: string;
  connectedAt: string;
}

/** Narrows a removal. Without a field, every owner's grant goes. */
export type GrantFilter = Partial<Pick<GrantRow, 'owner' | 'revision' | 'issuer'>>;

const COLUMNS = `owner, issuer, sealed, revision, demanded_scopes AS "demandedScopes",
  connected_by AS "connectedBy", ${iso('connected_at')} AS "connectedAt"`;
const OF_REVISION = `${OF_SERVER} AND owner = $4 AND revision = $5`;

@Injectable()
export class GrantRepository {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  async find(server: Server, owner: string): Promise<GrantRow | undefined> {
    const [row] = await this.database.query<GrantRow>(
      `SELECT ${COLUMNS} FROM mcp.oauth_grants WHERE ${OF_SERVER} AND owner = $4`,
      [...keyOf(server), owner],
    );
    return row;
  }

  open(server: Server, { owner, issuer, sealed }: GrantRow): Grant {
    return this.keyring.open(sealed, [...keyOf(server), issuer, owner]);
  }

  async save(tx: Transaction, server: Server, owner: string, grant: Grant, userId: string) {
    await tx.query(
      `INSERT INTO mcp.oauth_grants
         (tenant_id, server_id, binding, owner, issuer, sealed, revision, connected_by)
       VALUES ($1, $2, $3, $4, $5, $6, gen_random_uuid(), $7)
       ON CONFLICT (server_id, owner) DO UPDATE SET binding = $3, issuer = $5, sealed = $6,
         revision = EXCLUDED.revision, leased_until = NULL, connected_by = $7, connected_at = now()`,
      [...keyOf(server), owner, grant.authority.issuer, this.seal(server, owner, grant), userId],
    );
  }

  /** True for the one caller, on any replica, that may now spend this revision's refresh token. */
  async lease(server: Server, { owner, revision }: GrantRow, duration: number): Promise<boolean> {
    const rows = await this.database.query(
      `UPDATE mcp.oauth_grants SET leased_until = now() + $6 * interval '1 ms'
       WHERE ${OF_REVISION} AND (leased_until IS NULL OR leased_until < now()) RETURNING owner`,
      [...keyOf(server), owner, revision, duration],
    );
    return rows.length > 0;
  }

  async release(server: Server, { owner, revision }: GrantRow): Promise<void> {
    await this.database.query(
      `UPDATE mcp.oauth_grants SET leased_until = NULL WHERE ${OF_REVISION}`,
      [...keyOf(server), owner, revision],
    );
  }

  /** The new revision, or undefined if the grant was replaced or removed meanwhile. */
  async renew(server: Server, row: GrantRow, grant: Grant): Promise<string | undefined> {
    const [renewed] = await this.database.query<{ revision: string }>(
      `UPDATE mcp.oauth_grants SET sealed = $6, revision = gen_random_uuid(), leased_until = NULL
       WHERE ${OF_REVISION} RETURNING revision`,
      [...keyOf(server), row.owner, row.revision, this.seal(server, row.owner, grant)],
    );
    return renewed?.revision;
  }

  async demand(server: Server, owner: string, scopes: string[]): Promise<void> {
    await this.database.query(
      `UPDATE mcp.oauth_grants SET demanded_scopes =
         ARRAY(SELECT DISTINCT unnest(demanded_scopes || $5::text[]) ORDER BY 1 LIMIT ${MAX_SCOPES})
       WHERE ${OF_SERVER} AND owner = $4`,
      [...keyOf(server), owner, scopes],
    );
  }

  remove(tx: Transaction, server: Server, filter: GrantFilter): Promise<GrantRow[]> {
    return tx.query(
      `DELETE FROM mcp.oauth_grants WHERE ${OF_SERVER} AND ($4::text IS NULL OR owner = $4)
         AND ($5::uuid IS NULL OR revision = $5) AND ($6::text IS NULL OR issuer = $6)
       RETURNING ${COLUMNS}`,
      [...keyOf(server), filter.owner ?? null, filter.revision ?? null, filter.issuer ?? null],
    );
  }

  private seal(server: Server, owner: string, grant: Grant): string {
    return this.keyring.seal(grant, [...keyOf(server), grant.authority.issuer, owner]);
  }
}
