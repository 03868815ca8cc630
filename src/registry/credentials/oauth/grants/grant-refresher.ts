import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { SECOND } from '../../../../core/common/duration';
import { hasCode } from '../../../../core/common/errors';
import type { Server } from '../../../servers/server.entity';
import { ClientAuthentication, type ClientProof } from '../issuers/client-authentication';
import { OAuthClients } from '../issuers/oauth-clients';
import { OAUTH_REQUEST_TIMEOUT } from '../issuers/oauth-http';
import { quirksOf } from '../issuers/provider-quirks';
import { type AccessToken, TokenEndpoint, TokenRefusal } from '../issuers/token-endpoint';
import { OAuthAddresses } from '../oauth-addresses';
import { GrantWriter } from './grant-writer';
import { type Grant, GrantRepository, type GrantRow } from './grant.repository';
import { Revocation } from './revocation';
import { UnfinishedWork } from './unfinished-work';

/** Outlasts the request and the attempts to store its answer, so no token is spent twice. */
export const REFRESH_LEASE = 2 * OAUTH_REQUEST_TIMEOUT;
const STORE_RETRY_DELAY = SECOND / 2;

export interface Refreshed {
  access: AccessToken;
  revision: string;
}

/** Spends a refresh token, at most once across all replicas. */
@Injectable()
export class GrantRefresher {
  constructor(
    private readonly grants: GrantRepository,
    private readonly writer: GrantWriter,
    private readonly clients: OAuthClients,
    private readonly authentication: ClientAuthentication,
    private readonly endpoint: TokenEndpoint,
    private readonly revocation: Revocation,
    private readonly addresses: OAuthAddresses,
    private readonly work: UnfinishedWork,
  ) {}

  /** Returns undefined if another request holds the lease or has changed the grant. The caller then reads it again. */
  async refresh(server: Server, row: GrantRow, grant: Grant): Promise<Refreshed | undefined> {
    const { refresh } = grant.tokens;
    if (!refresh) throw this.addresses.signInRequired(server, 'no longer accepts the sign-in');
    // Before the lease, which a slow secret store could otherwise use up.
    const proof = await this.authentication.prove(server, grant.authority, grant.client);
    return this.work.track(this.underLease(server, row, grant, proof, refresh));
  }

  private async underLease(
    server: Server,
    row: GrantRow,
    grant: Grant,
    proof: ClientProof,
    spent: string,
  ): Promise<Refreshed | undefined> {
    const deadline = Date.now() + REFRESH_LEASE;
    if (!(await this.grants.lease(server, row, REFRESH_LEASE))) return undefined;
    const { authority, client, scopes } = grant;
    const unused = [proof];
    const prove = () => unused.pop() ?? this.authentication.prove(server, authority, client);
    // Where no resource names the token's audience, the scopes have to.
    const needsScope = !authority.resource || quirksOf(authority.issuer).scopeOnRefresh === true;
    const issued = await this.endpoint
      .refresh(authority, prove, { token: spent, scopes, needsScope })
      .catch((error: unknown) => this.afterFailure(server, row, grant, error));
    if (!issued) return undefined;

    const renewed = { ...grant, tokens: { ...issued, refresh: issued.refresh ?? spent } };
    const revision = await this.store(server, row, renewed, deadline);
    if (revision) return { access: issued.access, revision };
    // After a new sign-in these tokens may share its consent, which revoking them would end.
    if (!(await this.grants.find(server, row.owner)))
      await this.revocation.revoke(server, [renewed]);
    return undefined;
  }

  /** Only `invalid_grant` says that the sign-in is over. Any other failure leaves it as it was. */
  private async afterFailure(server: Server, row: GrantRow, grant: Grant, error: unknown) {
    const reason = error instanceof TokenRefusal ? error.reason : undefined;
    if (reason === 'invalid_grant') {
      await this.writer.discard(server, { owner: row.owner, revision: row.revision }, 'expired');
      return undefined;
    }
    await this.grants.release(server, row);
    if (reason !== 'invalid_client' || server.definition.oauthClientId) throw error;
    await this.clients.forget(server, grant.authority, grant.client);
    throw this.addresses.signInRequired(server, 'no longer knows the client that signed in');
  }

  /** The issuer may have rotated the refresh token, so a short outage must not lose the new one. */
  private async store(server: Server, row: GrantRow, grant: Grant, deadline: number) {
    for (;;) {
      try {
        return await this.grants.renew(server, row, grant);
      } catch (error) {
        if (!hasCode(error, 'unavailable') || Date.now() > deadline) throw error;
        await sleep(STORE_RETRY_DELAY);
      }
    }
  }
}
