import { Injectable } from '@nestjs/common';
import { AuditRepository } from '../../../../core/audit/audit.repository';
import type { CredentialOwner } from '../../../../core/common/credential-owner';
import { McpCatalogError } from '../../../../core/common/errors';
import type { JsonObject } from '../../../../core/common/json/json';
import { Database, type Transaction } from '../../../../core/database/database';
import { type Change, ChangeFeed } from '../../../../core/events/change-feed';
import { McpServerRepository } from '../../../servers/mcp-server.repository';
import { ServerHooks } from '../../../servers/server-hooks';
import type { Server } from '../../../servers/server.entity';
import { ClientRepository } from '../issuers/client.repository';
import { FlowRepository } from '../sign-in/flow.repository';
import { bindingOf } from './binding';
import { type Grant, type GrantFilter, GrantRepository, type GrantRow } from './grant.repository';
import { Revocation } from './revocation';

/** Why a grant was removed, for the audit trail. */
type Reason = 'requested' | 'expired' | 'issuer_changed' | 'server_changed';

/** Stores and removes grants, each with its audit entry and an event for the other replicas. */
@Injectable()
export class GrantWriter {
  constructor(
    private readonly database: Database,
    private readonly servers: McpServerRepository,
    private readonly grants: GrantRepository,
    private readonly clients: ClientRepository,
    private readonly flows: FlowRepository,
    private readonly hooks: ServerHooks,
    private readonly audit: AuditRepository,
    private readonly feed: ChangeFeed,
    private readonly revocation: Revocation,
  ) {
    hooks.onWrite('grants', async (tx, before, after) => {
      if (!before.definition.oauthEnabled) return;
      if (after && bindingOf(after) === bindingOf(before)) return;
      const rows = await this.clear(tx, before);
      // The change itself drops the tools and connections, so there is nothing more to announce.
      await this.record(tx, before, rows, null, { reason: 'server_changed' });
      tx.afterCommit(() => void revocation.revoke(before, rows));
    });
  }

  async connect(
    server: Server,
    owner: CredentialOwner,
    grant: Grant,
    userId: string,
  ): Promise<void> {
    const { issuer } = grant.authority;
    const stored = await this.ifUnchanged(server, async (tx, current) => {
      if ((await this.clients.issuer(server, tx)) !== issuer) return false;
      await this.grants.save(tx, server, owner, grant, userId);
      await this.announce(tx, current, [{ owner, issuer }], userId, { scopes: grant.scopes });
      return true;
    });
    if (stored) return;
    await this.revocation.revoke(server, [grant]);
    throw serverChanged();
  }

  /** Without an owner, disconnects everyone and forgets the issuer too. */
  async disconnect(
    server: Server,
    owner: CredentialOwner | undefined,
    userId: string,
  ): Promise<void> {
    const rows = await this.ifUnchanged(server, async (tx, current) => {
      await this.flows.remove(tx, server, owner);
      const removed = await (owner === undefined
        ? this.clear(tx, server)
        : this.grants.remove(tx, server, { owner }));
      await this.announce(tx, current, removed, userId, { reason: 'requested' });
      return removed;
    });
    await this.revocation.revoke(server, rows ?? []);
  }

  /** Removes grants that can never work again. */
  async discard(server: Server, filter: GrantFilter, reason: Reason): Promise<void> {
    const rows = await this.ifUnchanged(server, async (tx, current) => {
      const removed = await this.grants.remove(tx, server, filter);
      await this.announce(tx, current, removed, null, { reason });
      return removed;
    });
    if (reason !== 'expired') void this.revocation.revoke(server, rows ?? []);
  }

  /** Runs `work` under the lock that writes to the server take. Skips it if the server is gone or its binding has changed. */
  ifUnchanged<Result>(
    server: Server,
    work: (tx: Transaction, current: Server) => Promise<Result>,
  ): Promise<Result | undefined> {
    return this.database.transaction(async (tx) => {
      const current = await this.servers.findForUpdate(tx, server);
      const isSame = current?.id === server.id && bindingOf(current) === bindingOf(server);
      return isSame ? work(tx, current) : undefined;
    });
  }

  private async clear(tx: Transaction, server: Server): Promise<GrantRow[]> {
    await this.flows.remove(tx, server);
    await this.clients.remove(tx, server);
    return this.grants.remove(tx, server, {});
  }

  private async announce(...change: Parameters<GrantWriter['record']>): Promise<void> {
    const [tx, server, rows, , outcome] = change;
    const connected = 'scopes' in outcome;
    const event = {
      tenantId: server.tenantId,
      serverId: server.id,
      server: server.name,
      connected,
    };
    for (const { owner } of rows) await this.hooks.runGrantSteps(tx, server, owner.id, connected);
    await this.record(...change);
    await this.feed.publish(
      tx,
      ...rows.map(({ owner }): Change => ['grant.changed', { ...event, owner: owner.id }]),
    );
  }

  private record(
    tx: Transaction,
    { tenantId, name }: Server,
    rows: Pick<GrantRow, 'owner' | 'issuer'>[],
    userId: string | null,
    outcome: { scopes: string[] } | { reason: Reason },
  ): Promise<void> {
    const action = 'scopes' in outcome ? 'oauth.connected' : 'oauth.disconnected';
    const entries = rows.map(({ owner, issuer }) => {
      const details: JsonObject = {
        owner: owner.type === 'user' ? owner.id : null,
        issuer,
        ...outcome,
      };
      return { tenantId, userId, action, target: name, details };
    });
    return this.audit.record(tx, ...entries);
  }
}

export function serverChanged(): McpCatalogError {
  return new McpCatalogError(
    'oauth_failed',
    'The server was changed or deleted during the sign-in. Start again.',
  );
}
