import { Injectable } from '@nestjs/common';
import type { CredentialOwner } from '../../core/common/credential-owner';
import { Server } from '../servers/server.entity';
import { ConfiguredCredentials } from './configuration/configured-credentials';
import type { Authorizer } from './oauth/tokens/authorizer';
import { OAuthTokens } from './oauth/tokens/oauth-tokens';
import type { ResolvedEndpoint } from './resolved-endpoint';

/** All that it takes to reach one server as one owner. */
export interface OwnerCredentials {
  /** The address and headers, with each secret read afresh. */
  resolve(): Promise<ResolvedEndpoint>;
  /** Gives and renews access tokens, if the server uses OAuth. */
  authorizer: Authorizer | undefined;
  /** A hash of the OAuth client's own secret or key, if its tokens depend on one. */
  clientCredential(): Promise<string | undefined>;
}

/** The one source of credentials for connections, whether they are configured or come from OAuth. */
@Injectable()
export class Credentials {
  constructor(
    private readonly configured: ConfiguredCredentials,
    private readonly tokens: OAuthTokens,
  ) {}

  /** The result may keep a token in memory, so whoever holds it must drop it on `grant.changed`. */
  of(server: Server, owner: CredentialOwner): OwnerCredentials {
    return {
      resolve: () => this.configured.resolve(server),
      authorizer: server.definition.oauthEnabled
        ? this.tokens.authorizer(server, owner)
        : undefined,
      clientCredential: () => this.tokens.credentialHash(server),
    };
  }
}
