import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { Repository } from 'typeorm';
import { type CredentialOwner, ownerWithId } from '../../../../core/common/credential-owner';
import { MINUTE } from '../../../../core/common/duration';
import { contentHash } from '../../../../core/common/json/json';
import { DATA_SOURCE } from '../../../../core/database/data-source';
import { Database, type Transaction } from '../../../../core/database/database';
import { Keyring } from '../../../../core/encryption/keyring';
import type { Server } from '../../../servers/server.entity';
import type { Grant } from '../grants/grant.repository';
import { SIGN_IN } from '../sealed-records';
import { StoredFlow } from './flow.entity';

export const FLOW_LIFETIME = 10 * MINUTE;

/** A sign-in that is under way. */
export interface Flow extends Omit<Grant, 'tokens'> {
  tenantId: string;
  serverId: string;
  serverName: string;
  binding: string;
  owner: CredentialOwner;
  /** Who started it. */
  userId: string;
  redirectUri: string;
  /** Where the browser goes when the sign-in has ended. */
  returnTo?: string;
  codeVerifier: string;
  /** The hash of the cookie that the starting browser was given. */
  browser: string;
  expiresAt: number;
  /** Held here while another browser is asked to confirm. */
  code?: string;
}

type SealedFlow = Omit<Flow, 'owner'> & { owner: string };

/** The secret that finds a flow, once. Its kind is part of it, so that a state cannot be used as a confirmation. */
export type FlowKey = [kind: 'state' | 'confirmation', secret: string];

@Injectable()
export class FlowRepository {
  constructor(
    @InjectRepository(StoredFlow, DATA_SOURCE) private readonly flows: Repository<StoredFlow>,
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** Stores a flow unless its server has just been deleted, and deletes the flows that have expired. */
  async put(key: FlowKey, flow: Flow): Promise<void> {
    const id = contentHash(key);
    await this.database.query(
      `WITH swept AS (DELETE FROM mcp.oauth_flows WHERE id IN
         (SELECT id FROM mcp.oauth_flows WHERE expires_at < now() FOR UPDATE SKIP LOCKED))
       INSERT INTO mcp.oauth_flows (id, tenant_id, server_id, owner, sealed, expires_at)
       SELECT $1, tenant_id, id, $4, $5, $6 FROM mcp.server_definitions
       WHERE tenant_id = $2 AND id = $3 FOR KEY SHARE`,
      [
        id,
        flow.tenantId,
        flow.serverId,
        flow.owner.id,
        this.keyring.seal({ ...flow, owner: flow.owner.id } satisfies SealedFlow, [id]),
        new Date(flow.expiresAt),
      ],
    );
  }

  /** Names no tenant: a browser that comes back has only the key, and the flow says whose it is. */
  take(key: FlowKey): Promise<Flow | undefined> {
    const id = contentHash(key);
    // If this replica lacks the encryption key, the transaction rolls back and another can still
    // finish the sign-in.
    return this.database.transaction(async (tx) => {
      const [row] = await tx.query<{ sealed: string }>(
        'DELETE FROM mcp.oauth_flows WHERE id = $1 AND expires_at > now() RETURNING sealed',
        [id],
      );
      if (!row) return undefined;
      const flow = this.keyring.open<SealedFlow>(row.sealed, [id], SIGN_IN);
      return { ...flow, owner: ownerWithId(flow.owner) };
    });
  }

  /** Cancels one owner's unfinished sign-ins to a server, or everyone's if no owner is given. */
  async remove(tx: Transaction, { tenantId, id }: Server, owner?: CredentialOwner): Promise<void> {
    await tx.using(this.flows, (flows) =>
      flows.delete({ tenantId, serverId: id, ...(owner && { ownerId: owner.id }) }),
    );
  }
}
