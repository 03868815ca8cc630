import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { Repository } from 'typeorm';
import { type CredentialOwner, ownerWithId } from '../../../../core/common/credential-owner';
import { DATA_SOURCE } from '../../../../core/database/data-source';
import { Database, type Transaction } from '../../../../core/database/database';
import { Keyring } from '../../../../core/encryption/keyring';
import type { Server } from '../../../servers/server.entity';
import type { Authority, OAuthClient } from '../issuers/authority';
import { MAX_SCOPES } from '../issuers/scopes';
import type { Tokens } from '../issuers/token-endpoint';
import { SIGN_IN } from '../sealed-records';
import { OF_SERVER, keyOf, rowsOf } from './binding';
import { StoredGrant } from './grant.entity';

/** All that it takes to use, renew and revoke a sign-in. It is stored only as ciphertext. */
export interface Grant {
  authority: Authority;
  client: OAuthClient;
  /** What the sign-in asked for. */
  scopes: string[];
  tokens: Tokens;
}

type GrantColumns = Pick<
  StoredGrant,
  'ownerId' | 'issuer' | 'sealed' | 'revision' | 'demandedScopes' | 'connectedBy' | 'connectedAt'
>;

/** A stored grant whose tokens are still encrypted. */
export type GrantRow = Omit<GrantColumns, 'ownerId'> & { owner: CredentialOwner };

/** Narrows a removal. Without a field, every owner's grant goes. */
export type GrantFilter = Partial<Pick<GrantRow, 'owner' | 'revision' | 'issuer'>>;

/** The stored sign-ins. Each change is one statement, since replicas race to refresh and remove them. */
@Injectable()
export class GrantRepository {
  constructor(
    @InjectRepository(StoredGrant, DATA_SOURCE) private readonly grants: Repository<StoredGrant>,
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  async find(server: Server, owner: CredentialOwner): Promise<GrantRow | undefined> {
    const stored = await this.database.using(this.grants, (grants) =>
      grants.findOneBy({ ...rowsOf(server), ownerId: owner.id }),
    );
    return stored ? grantRow(stored) : undefined;
  }

  open(server: Server, { owner, issuer, sealed }: GrantRow): Grant {
    return this.keyring.open(sealed, [...keyOf(server), issuer, owner.id], SIGN_IN);
  }

  /** Replaces the owner's earlier sign-in, but keeps the scopes that the server has demanded. */
  async save(
    tx: Transaction,
    server: Server,
    owner: CredentialOwner,
    grant: Grant,
    userId: string,
  ) {
    await tx.query(
      `INSERT INTO mcp.oauth_grants
         (tenant_id, server_id, binding, owner, issuer, sealed, revision, connected_by)
       VALUES ($1, $2, $3, $4, $5, $6, gen_random_uuid(), $7)
       ON CONFLICT (server_id, owner) DO UPDATE SET binding = $3, issuer = $5, sealed = $6,
         revision = EXCLUDED.revision, leased_until = NULL, connected_by = $7, connected_at = now()`,
      [...keyOf(server), owner.id, grant.authority.issuer, this.seal(server, owner, grant), userId],
    );
  }

  /** True for the one caller, on any replica, that may now spend this revision's refresh token. */
  async lease(server: Server, { owner, revision }: GrantRow, duration: number): Promise<boolean> {
    const rows = await this.database.query(
      `UPDATE mcp.oauth_grants SET leased_until = now() + $6 * interval '1 ms'
       WHERE ${OF_SERVER} AND owner = $4 AND revision = $5
         AND (leased_until IS NULL OR leased_until < now()) RETURNING owner`,
      [...keyOf(server), owner.id, revision, duration],
    );
    return rows.length > 0;
  }

  /** Gives the lease up after a failed refresh, so that the next attempt need not wait for it. */
  async release(server: Server, row: GrantRow): Promise<void> {
    await this.updateRevision(server, row, { leasedUntil: null });
  }

  /** Stores refreshed tokens. Returns the new revision, or undefined if the grant was replaced or removed meanwhile. */
  async renew(server: Server, row: GrantRow, grant: Grant): Promise<string | undefined> {
    const revision = randomUUID();
    const sealed = this.seal(server, row.owner, grant);
    const { affected } = await this.updateRevision(server, row, {
      sealed,
      revision,
      leasedUntil: null,
    });
    return affected ? revision : undefined;
  }

  /** Notes scopes for the owner's next sign-in to ask for. */
  async demand(server: Server, owner: CredentialOwner, scopes: string[]): Promise<void> {
    await this.database.query(
      `UPDATE mcp.oauth_grants SET demanded_scopes =
         ARRAY(SELECT DISTINCT unnest(demanded_scopes || $5::text[]) ORDER BY 1 LIMIT ${MAX_SCOPES})
       WHERE ${OF_SERVER} AND owner = $4`,
      [...keyOf(server), owner.id, scopes],
    );
  }

  /** Returns what it removed, so that exactly those tokens can be revoked. */
  async remove(tx: Transaction, server: Server, filter: GrantFilter): Promise<GrantRow[]> {
    const removed = await tx.query<GrantColumns>(
      `DELETE FROM mcp.oauth_grants WHERE ${OF_SERVER} AND ($4::text IS NULL OR owner = $4)
         AND ($5::uuid IS NULL OR revision = $5) AND ($6::text IS NULL OR issuer = $6)
       RETURNING owner AS "ownerId", issuer, sealed, revision, demanded_scopes AS "demandedScopes",
         connected_by AS "connectedBy", connected_at AS "connectedAt"`,
      [...keyOf(server), filter.owner?.id ?? null, filter.revision ?? null, filter.issuer ?? null],
    );
    return removed.map(grantRow);
  }

  private updateRevision(
    server: Server,
    { owner, revision }: GrantRow,
    fields: Partial<StoredGrant>,
  ) {
    return this.database.using(this.grants, (grants) =>
      grants.update({ ...rowsOf(server), ownerId: owner.id, revision }, fields),
    );
  }

  private seal(server: Server, owner: CredentialOwner, grant: Grant): string {
    return this.keyring.seal(grant, [...keyOf(server), grant.authority.issuer, owner.id]);
  }
}

function grantRow({ ownerId, ...columns }: GrantColumns): GrantRow {
  return { ...columns, owner: ownerWithId(ownerId) };
}
