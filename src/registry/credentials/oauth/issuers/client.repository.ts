import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { Repository } from 'typeorm';
import { DATA_SOURCE } from '../../../../core/database/data-source';
import { Database, type Sql, type Transaction } from '../../../../core/database/database';
import { Keyring } from '../../../../core/encryption/keyring';
import type { Server } from '../../../servers/server.entity';
import { OF_SERVER, bindingOf, keyOf, rowsOf } from '../grants/binding';
import { SIGN_IN } from '../sealed-records';
import { FLOW_LIFETIME } from '../sign-in/flow.repository';
import type { OAuthClient } from './authority';
import { StoredClient } from './client.entity';

/** A client that was registered dynamically, and what for. */
export interface Registration {
  client: OAuthClient;
  redirectUri: string;
  scopes: string[];
  /** When its secret expires, if it does. */
  expiresAt?: number;
}

/** For each server, the issuer that it uses and our registration there. */
@Injectable()
export class ClientRepository {
  constructor(
    @InjectRepository(StoredClient, DATA_SOURCE) private readonly clients: Repository<StoredClient>,
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** Finds the server by name, because a test of a stored server runs under a temporary id. */
  async issuer(server: Server, sql: Sql = this.database): Promise<string | undefined> {
    const [row] = await sql.query<{ issuer: string }>(
      `SELECT issuer FROM mcp.oauth_clients WHERE tenant_id = $1 AND binding = $3
         AND server_id = (SELECT id FROM mcp.server_definitions WHERE tenant_id = $1 AND user_id = $4 AND name = $2)`,
      [server.tenantId, server.name, bindingOf(server), server.userId],
    );
    return row?.issuer;
  }

  /** Forgets any registration, which only the issuer before would know. */
  async setIssuer(tx: Transaction, server: Server, issuer: string): Promise<void> {
    await tx.using(this.clients, (clients) =>
      clients.upsert({ ...rowsOf(server), issuer, sealed: null }, ['serverId']),
    );
  }

  /**
   * Issuers drop idle clients, and would then tell only the user's browser. So a registration
   * counts only while it is new, or while a grant shows that it is in use.
   */
  async registration(server: Server, issuer: string): Promise<Registration | undefined> {
    const [row] = await this.database.query<{ sealed: string }>(
      `SELECT sealed FROM mcp.oauth_clients
       WHERE ${OF_SERVER} AND issuer = $4 AND sealed IS NOT NULL
         AND (registered_at > now() - $5 * interval '1 ms'
           OR EXISTS (SELECT FROM mcp.oauth_grants WHERE ${OF_SERVER}))`,
      [...keyOf(server), issuer, FLOW_LIFETIME],
    );
    return row && this.keyring.open(row.sealed, [...keyOf(server), issuer], SIGN_IN);
  }

  async setRegistration(server: Server, issuer: string, registration?: Registration) {
    const sealed = registration
      ? this.keyring.seal(registration, [...keyOf(server), issuer])
      : null;
    await this.database.using(this.clients, (clients) =>
      clients.update({ ...rowsOf(server), issuer }, { sealed, registeredAt: () => 'now()' }),
    );
  }

  async remove(tx: Transaction, server: Server): Promise<void> {
    await tx.using(this.clients, (clients) => clients.delete(rowsOf(server)));
  }
}
