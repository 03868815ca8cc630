import { Injectable } from '@nestjs/common';
import { MINUTE } from '../../../../core/common/duration';
import { contentHash } from '../../../../core/common/json/json';
import { Database, type Transaction } from '../../../../core/database/database';
import { Keyring } from '../../../../core/encryption/keyring';
import type { Server } from '../../../servers/server.entity';
import type { Grant } from '../grants/grant.repository';

export const FLOW_LIFETIME = 10 * MINUTE;

/** A sign-in that is under way. */
export interface Flow extends Omit<Grant, 'tokens'> {
  tenantId: string;
  serverId: string;
  serverName: string;
  binding: string;
  owner: string;
  /** Who started it. */
  userId: string;
  redirectUri: string;
  codeVerifier: string;
  /** The hash of the cookie that the starting browser was given. */
  browser: string;
  expiresAt: number;
  /** Held here while another browser is asked to confirm. */
  code?: string;
}

/** What opens a flow, once. The kind keeps whoever knows the state from confirming with it. */
export type FlowKey = [kind: 'state' | 'confirmation', secret: string];

@Injectable()
export class FlowRepository {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** Also sweeps up the flows that were never finished. */
  async put(key: FlowKey, flow: Flow): Promise<void> {
    const id = contentHash(key);
    await this.database.query(
      `WITH swept AS (DELETE FROM mcp.oauth_flows WHERE id IN
         (SELECT id FROM mcp.oauth_flows WHERE expires_at < now() FOR UPDATE SKIP LOCKED))
       INSERT INTO mcp.oauth_flows (id, tenant_id, server_id, owner, sealed, expires_at)
       SELECT $1, tenant_id, id, $4, $5, $6 FROM mcp.servers
       WHERE tenant_id = $2 AND id = $3 FOR KEY SHARE`,
      [
        id,
        flow.tenantId,
        flow.serverId,
        flow.owner,
        this.keyring.seal(flow, [id]),
        new Date(flow.expiresAt),
      ],
    );
  }

  /** Names no tenant: a browser that comes back has only the key, and the flow says whose it is. */
  take(key: FlowKey): Promise<Flow | undefined> {
    const id = contentHash(key);
    // In a transaction, so that a replica which lacks the encryption key uses nothing up.
    return this.database.transaction(async (tx) => {
      const [row] = await tx.query<{ sealed: string }>(
        'DELETE FROM mcp.oauth_flows WHERE id = $1 AND expires_at > now() RETURNING sealed',
        [id],
      );
      return row && this.keyring.open<Flow>(row.sealed, [id]);
    });
  }

  /** Without an owner, everyone's. */
  async remove(tx: Transaction, { tenantId, id }: Server, owner?: string): Promise<void> {
    await tx.query(
      `DELETE FROM mcp.oauth_flows
       WHERE tenant_id = $1 AND server_id = $2 AND ($3::text IS NULL OR owner = $3)`,
      [tenantId, id, owner ?? null],
    );
  }
}
