import { Injectable } from '@nestjs/common';
import { hasCode } from '../../../../core/common/errors';
import { textHash } from '../../../../core/common/json/json';
import type { Server } from '../../../servers/server.entity';
import { Secrets } from '../../configuration/secrets';
import type { Discovered } from '../issuers/authority-discovery';
import { scopesNotGranted } from '../issuers/challenge';
import { ClientAuthentication } from '../issuers/client-authentication';
import { OAuthClients } from '../issuers/oauth-clients';
import { addedScopes, scopesOf } from '../issuers/scopes';
import { TokenEndpoint, TokenRefusal } from '../issuers/token-endpoint';
import type { TokenSource } from './authorizer';

/** Gets tokens with the client's own credentials. They are not stored, since we can always ask for another. */
@Injectable()
export class MachineTokens {
  constructor(
    private readonly clients: OAuthClients,
    private readonly authentication: ClientAuthentication,
    private readonly endpoint: TokenEndpoint,
    private readonly secrets: Secrets,
  ) {}

  /** Changes with the secret or key that gets the server's tokens. Undefined if none does. */
  async credentialHash(server: Server): Promise<string | undefined> {
    const { definition } = server;
    if (definition.oauthAuthorizationMode !== 'ClientCredentials') return undefined;
    const key =
      definition.oauthPrivateKeyConfigurationKey ?? definition.oauthClientSecretConfigurationKey;
    if (!key) return undefined;
    return this.secrets.read(server, key).then(textHash, (error: unknown) => {
      // A value that is gone is a change like any other. The next token request reports it.
      if (hasCode(error, 'server_misconfigured')) return 'missing';
      throw error;
    });
  }

  source(server: Server): TokenSource {
    let discovered: Discovered | undefined;
    // `asked` holds the scopes requested for the current token, `demanded` those that the server has
    // required since, and `denied` those that the issuer has refused.
    let asked: string[] = [];
    let demanded: string[] = [];
    let denied: string[] = [];
    return {
      next: async (refusal) => {
        if (refusal || !discovered) discovered = await this.clients.discover(server);
        const scopes = scopesOf(discovered.scopes, demanded);
        try {
          const { access } = await this.request(server, discovered, scopes);
          asked = scopes;
          return access;
        } catch (error) {
          // The issuer's endpoints may be what has changed.
          discovered = undefined;
          // Stop asking for the refused scopes, or every later token request would fail too.
          if (error instanceof TokenRefusal && error.reason === 'invalid_scope') {
            denied = scopesOf(denied, addedScopes(asked, demanded));
            demanded = demanded.filter((scope) => asked.includes(scope));
          }
          throw error;
        }
      },
      widen: async (scopes) => {
        if (addedScopes([...asked, ...denied], scopes).length === 0) throw scopesNotGranted(scopes);
        demanded = scopesOf(demanded, scopes);
      },
    };
  }

  private async request(server: Server, { authority }: Discovered, scopes: string[]) {
    const client = await this.clients.choose(server, authority, scopes);
    const proof = await this.authentication.prove(server, authority, client);
    return this.endpoint.request(authority, proof, {
      grant_type: 'client_credentials',
      ...(scopes.length > 0 && { scope: scopes.join(' ') }),
    });
  }
}
