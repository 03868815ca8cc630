import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { CredentialOwner } from '../../../../core/common/credential-owner';
import { McpCatalogError } from '../../../../core/common/errors';
import { excerpt } from '../../../../core/common/text';
import type { Server } from '../../../servers/server.entity';
import { GrantRefresher, REFRESH_LEASE, type Refreshed } from '../grants/grant-refresher';
import { GrantWriter } from '../grants/grant-writer';
import { GrantRepository } from '../grants/grant.repository';
import { AuthorityDiscovery } from '../issuers/authority-discovery';
import { type Demand, scopesNotGranted } from '../issuers/challenge';
import { addedScopes } from '../issuers/scopes';
import { isUsable } from '../issuers/token-endpoint';
import { OAuthAddresses } from '../oauth-addresses';
import type { TokenSource } from './authorizer';

/** The first and the longest pause between looks at a grant that another replica is refreshing. */
const FIRST_PAUSE = 10;
const LONGEST_PAUSE = 500;

/** Tokens from an owner's stored sign-in. It never prompts: only `oauth/start` begins a sign-in. */
@Injectable()
export class SignedInTokens {
  constructor(
    private readonly grants: GrantRepository,
    private readonly refresher: GrantRefresher,
    private readonly writer: GrantWriter,
    private readonly discovery: AuthorityDiscovery,
    private readonly addresses: OAuthAddresses,
  ) {}

  source(server: Server, owner: CredentialOwner): TokenSource {
    let last: Refreshed | undefined;
    return {
      next: async (refusal) => {
        if (refusal) await this.checkIssuer(server, owner, refusal);
        last = await this.newerThan(server, owner, last?.revision);
        return last.access;
      },
      widen: (scopes) => this.widen(server, owner, scopes),
    };
  }

  private async newerThan(
    server: Server,
    owner: CredentialOwner,
    spent?: string,
  ): Promise<Refreshed> {
    // Long enough to take over from a replica that died with the lease.
    const deadline = Date.now() + REFRESH_LEASE + 2 * LONGEST_PAUSE;
    for (let pause = FIRST_PAUSE; Date.now() < deadline; pause *= 2) {
      const { row, grant } = await this.load(server, owner);
      const { access } = grant.tokens;
      if (row.revision !== spent && isUsable(access)) return { access, revision: row.revision };
      const refreshed = await this.refresher.refresh(server, row, grant);
      if (refreshed) return refreshed;
      await sleep(Math.min(pause, LONGEST_PAUSE));
    }
    const message = 'The OAuth token is taking too long to refresh. Try again shortly.';
    throw new McpCatalogError('server_unreachable', message);
  }

  private async checkIssuer(
    server: Server,
    owner: CredentialOwner,
    refusal: Demand,
  ): Promise<void> {
    const { issuer } = (await this.load(server, owner)).row;
    if (!(await this.discovery.hasLeft(server, issuer, refusal))) return;
    await this.writer.discard(server, { issuer }, 'issuer_changed');
  }

  /** More scope takes the user's consent, so this notes it for the next sign-in and throws. */
  private async widen(server: Server, owner: CredentialOwner, scopes: string[]): Promise<never> {
    const added = addedScopes((await this.load(server, owner)).grant.scopes, scopes);
    if (added.length === 0) throw scopesNotGranted(scopes);
    await this.grants.demand(server, owner, added);
    const why = `needs a new sign-in that also grants "${excerpt(added.join(' '))}"`;
    throw this.addresses.signInRequired(server, why);
  }

  private async load(server: Server, owner: CredentialOwner) {
    this.addresses.requireBase();
    const row = await this.grants.find(server, owner);
    if (!row) throw this.addresses.signInRequired(server, 'needs a sign-in');
    return { row, grant: this.grants.open(server, row) };
  }
}
