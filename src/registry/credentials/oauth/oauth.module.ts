import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditModule } from '../../../core/audit/audit.module';
import { DATA_SOURCE } from '../../../core/database/data-source';
import { DatabaseModule } from '../../../core/database/database.module';
import { EncryptionModule } from '../../../core/encryption/encryption.module';
import { KeyRotation } from '../../../core/encryption/key-rotation';
import { EventsModule } from '../../../core/events/events.module';
import { OutboundModule } from '../../../core/outbound/outbound.module';
import { TenancyModule } from '../../../core/tenancy/tenancy.module';
import { ConnectorsModule } from '../../connectors/connectors.module';
import { ServersModule } from '../../servers/servers.module';
import { ConfiguredCredentialsModule } from '../configuration/configured-credentials.module';
import { GrantRefresher } from './grants/grant-refresher';
import { GrantWriter } from './grants/grant-writer';
import { StoredGrant } from './grants/grant.entity';
import { GrantRepository } from './grants/grant.repository';
import { Revocation } from './grants/revocation';
import { UnfinishedWork } from './grants/unfinished-work';
import { AuthorityDiscovery } from './issuers/authority-discovery';
import { ClientAuthentication } from './issuers/client-authentication';
import { StoredClient } from './issuers/client.entity';
import { ClientRepository } from './issuers/client.repository';
import { IssuerDiscovery } from './issuers/issuer-discovery';
import { OAuthClients } from './issuers/oauth-clients';
import { OAuthHttp } from './issuers/oauth-http';
import { TokenEndpoint } from './issuers/token-endpoint';
import { McpOAuthService } from './mcp-oauth.service';
import { OAuthAddresses } from './oauth-addresses';
import { SEALED_TABLES } from './sealed-records';
import { StoredFlow } from './sign-in/flow.entity';
import { FlowRepository } from './sign-in/flow.repository';
import { SignInFinisher } from './sign-in/sign-in-finisher';
import { SignInStarter } from './sign-in/sign-in-starter';
import { MachineTokens } from './tokens/machine-tokens';
import { OAuthTokens } from './tokens/oauth-tokens';
import { SignedInTokens } from './tokens/signed-in-tokens';

/** Signs in to servers with OAuth, and stores, renews and revokes the tokens. */
@Module({
  imports: [
    TypeOrmModule.forFeature([StoredClient, StoredFlow, StoredGrant], DATA_SOURCE),
    DatabaseModule,
    EncryptionModule,
    TenancyModule,
    OutboundModule,
    EventsModule,
    AuditModule,
    ServersModule,
    ConnectorsModule,
    ConfiguredCredentialsModule,
  ],
  providers: [
    AuthorityDiscovery,
    IssuerDiscovery,
    ClientAuthentication,
    ClientRepository,
    FlowRepository,
    GrantRefresher,
    GrantRepository,
    GrantWriter,
    MachineTokens,
    McpOAuthService,
    OAuthAddresses,
    OAuthClients,
    OAuthHttp,
    OAuthTokens,
    Revocation,
    SignInFinisher,
    SignInStarter,
    SignedInTokens,
    TokenEndpoint,
    UnfinishedWork,
  ],
  exports: [McpOAuthService, OAuthTokens, UnfinishedWork],
})
export class OAuthModule {
  constructor(rotation: KeyRotation) {
    rotation.register('OAuth records', SEALED_TABLES);
  }
}
