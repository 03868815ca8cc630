import { Injectable } from '@nestjs/common';
import { McpCaller } from '../../core/common/caller';
import type { CredentialOwner } from '../../core/common/credential-owner';
import { ConnectorDefinitions } from '../connectors/connector-definitions';
import { type Identity, discoveryCaller, identityOf } from '../connectors/identity-headers';
import { Server, listedAs } from '../servers/server.entity';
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
  /** For a connector with `identityHeaders`: those of a caller, or without one those of discovery. */
  identify?: (caller?: McpCaller) => Promise<Identity>;
}

/** The one source of credentials for connections, whether they are configured, entered or come from OAuth. */
@Injectable()
export class Credentials {
  constructor(
    private readonly configured: ConfiguredCredentials,
    private readonly tokens: OAuthTokens,
    private readonly connectors: ConnectorDefinitions,
  ) {}

  /** The result may keep a token in memory, so whoever holds it must drop it on `grant.changed`. */
  of(server: Server, owner: CredentialOwner): OwnerCredentials {
    const connector = this.connectors.of(server);
    // All tenants of a shared connector use one token, which is that of the host's copy.
    const source = this.connectors.sharedCopies.get(listedAs(server).serverId) ?? server;
    return {
      resolve: () => this.configured.resolve(server, owner),
      authorizer: server.definition.oauthEnabled
        ? this.tokens.authorizer(source, owner)
        : undefined,
      clientCredential: () => this.tokens.credentialHash(source),
      identify:
        connector?.identityHeaders &&
        ((caller = discoveryCaller(server.tenantId)) => identityOf(connector, caller)),
    };
  }
}
