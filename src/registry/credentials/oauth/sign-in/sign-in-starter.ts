import { Injectable } from '@nestjs/common';
import type { CredentialOwner } from '../../../../core/common/credential-owner';
import { misconfigured } from '../../../../core/common/errors';
import { contentHash } from '../../../../core/common/json/json';
import { randomSecret } from '../../../../core/encryption/sealing';
import type { Server } from '../../../servers/server.entity';
import { bindingOf } from '../grants/binding';
import { GrantRepository } from '../grants/grant.repository';
import { forSdk } from '../issuers/authority';
import { ClientAuthentication } from '../issuers/client-authentication';
import { OAuthClients } from '../issuers/oauth-clients';
import { OAuthHttp, shown } from '../issuers/oauth-http';
import { quirksOf } from '../issuers/provider-quirks';
import { scopesOf } from '../issuers/scopes';
import { loadSdk } from '../issuers/sdk';
import { OAuthAddresses } from '../oauth-addresses';
import { FLOW_LIFETIME, FlowRepository } from './flow.repository';

export interface McpOAuthStart {
  /** Where to send the user's browser. */
  authorizationUri: string;
  /** Good for one callback, within ten minutes. */
  state: string;
}

/** The first half of the authorization code flow. */
@Injectable()
export class SignInStarter {
  constructor(
    private readonly clients: OAuthClients,
    private readonly authentication: ClientAuthentication,
    private readonly grants: GrantRepository,
    private readonly flows: FlowRepository,
    private readonly addresses: OAuthAddresses,
    private readonly http: OAuthHttp,
  ) {}

  async start(
    server: Server,
    owner: CredentialOwner,
    {
      userId,
      browserSecret,
      returnTo,
    }: { userId: string; browserSecret: string; returnTo?: string },
  ): Promise<McpOAuthStart> {
    const redirectUri = this.addresses.callback(server.name);
    const { authority, offersOfflineAccess, ...discovered } = await this.clients.discover(server);
    if (
      !authority.authorization_endpoint ||
      !authority.code_challenge_methods_supported?.includes('S256')
    ) {
      throw misconfigured(
        `${shown(authority.issuer)} does not offer sign-in with PKCE (S256), which MCP requires. ` +
          'If it does, and only fails to say so, set oauthAuthorizationEndpoint.',
      );
    }
    this.http.requireSecure(authority.authorization_endpoint);
    this.http.requireSecure(authority.token_endpoint);

    const needed = scopesOf(discovered.scopes, await this.stepUpScopes(server, owner));
    // On its own, offline_access would take the place of the issuer's default scopes.
    const scopes = scopesOf(
      needed,
      offersOfflineAccess && needed.length > 0 ? 'offline_access' : '',
    );
    const client = await this.clients.choose(server, authority, scopes);
    // A missing secret is reported now, not after the user has signed in.
    await this.authentication.prove(server, authority, client);

    const state = randomSecret();
    const { noConsentPrompt, offlineParameters = {} } = quirksOf(authority.issuer);
    const { startAuthorization } = await loadSdk();
    const { authorizationUrl, codeVerifier } = await startAuthorization(authority.issuer, {
      metadata: forSdk(authority),
      clientInformation: client,
      redirectUrl: redirectUri,
      resource: authority.resource,
      scope: scopes.join(' '),
      state,
      skipOfflineAccessConsentPrompt: noConsentPrompt,
    });
    for (const [name, value] of Object.entries(offlineParameters)) {
      authorizationUrl.searchParams.set(name, value);
    }
    await this.flows.put(['state', state], {
      tenantId: server.tenantId,
      serverId: server.id,
      serverName: server.name,
      binding: bindingOf(server),
      owner,
      userId,
      authority,
      client,
      scopes,
      redirectUri,
      returnTo,
      codeVerifier,
      browser: contentHash(browserSecret),
      expiresAt: Date.now() + FLOW_LIFETIME,
    });
    return { authorizationUri: authorizationUrl.href, state };
  }

  /**
   * The scopes that the server has demanded, and those of the sign-in that they add to: the server's
   * challenge may no longer name these. An admin's `oauthScopes` take their place.
   */
  private async stepUpScopes(server: Server, owner: CredentialOwner): Promise<string[]> {
    const row = await this.grants.find(server, owner);
    if (!row?.demandedScopes.length) return [];
    if (scopesOf(server.definition.oauthScopes).length > 0) return row.demandedScopes;
    try {
      const { scopes } = this.grants.open(server, row);
      return [...scopes.filter((scope) => scope !== 'offline_access'), ...row.demandedScopes];
    } catch {
      // Signing in again is the way out of a grant that can no longer be decrypted.
      return row.demandedScopes;
    }
  }
}
