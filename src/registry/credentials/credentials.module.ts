import { Module } from '@nestjs/common';
import { ConfigModule } from '@nestjs/config';
import { AuditModule } from '../../core/audit/audit.module';
import { DatabaseModule } from '../../core/database/database.module';
import { EncryptionModule } from '../../core/encryption/encryption.module';
import { EventsModule } from '../../core/events/events.module';
import { HttpModule } from '../../core/http/http.module';
import { SecretResolver } from '../../core/options/extension-points';
import { HOST_SECRET_RESOLVER } from '../../core/options/options.module';
import { OutboundModule } from '../../core/outbound/outbound.module';
import { TenancyModule } from '../../core/tenancy/tenancy.module';
import { ServersModule } from '../servers/servers.module';
import { ConfigSecretResolver } from './configuration/config-secret-resolver';
import { Secrets } from './configuration/secrets';
import { Credentials } from './credentials';
import { CiphertextRepository } from './oauth/grants/ciphertext.repository';
import { GrantRefresher } from './oauth/grants/grant-refresher';
import { GrantWriter } from './oauth/grants/grant-writer';
import { GrantRepository } from './oauth/grants/grant.repository';
import { KeyRotation } from './oauth/grants/key-rotation';
import { Revocation } from './oauth/grants/revocation';
import { UnfinishedWork } from './oauth/grants/unfinished-work';
import { AuthorityDiscovery } from './oauth/issuers/authority-discovery';
import { ClientAuthentication } from './oauth/issuers/client-authentication';
import { ClientRepository } from './oauth/issuers/client.repository';
import { OAuthClients } from './oauth/issuers/oauth-clients';
import { OAuthHttp } from './oauth/issuers/oauth-http';
import { TokenEndpoint } from './oauth/issuers/token-endpoint';
import { McpOAuthService } from './oauth/mcp-oauth.service';
import { OAuthAddresses } from './oauth/oauth-addresses';
import { OAuthController } from './oauth/oauth.controller';
import { FlowRepository } from './oauth/sign-in/flow.repository';
import { OAuthCallbackController } from './oauth/sign-in/oauth-callback.controller';
import { OAuthCookie } from './oauth/sign-in/oauth-cookie';
import { SignInFinisher } from './oauth/sign-in/sign-in-finisher';
import { SignInStarter } from './oauth/sign-in/sign-in-starter';
import { MachineTokens } from './oauth/tokens/machine-tokens';
import { OAuthTokens } from './oauth/tokens/oauth-tokens';
import { SignedInTokens } from './oauth/tokens/signed-in-tokens';
import { ServerCredentials } from './server-credentials';

/** What is sent to a server to prove who we are: configured secrets and OAuth tokens. */
@Module({
  imports: [
    ConfigModule,
    DatabaseModule,
    EncryptionModule,
    TenancyModule,
    OutboundModule,
    EventsModule,
    AuditModule,
    ServersModule,
  ],
  providers: [
    {
      provide: SecretResolver,
      inject: [HOST_SECRET_RESOLVER, ConfigSecretResolver],
      useFactory: (own: SecretResolver | null, fallback: SecretResolver) => own ?? fallback,
    },
    Credentials,
    ConfigSecretResolver,
    Secrets,
    ServerCredentials,
    AuthorityDiscovery,
    CiphertextRepository,
    ClientAuthentication,
    ClientRepository,
    FlowRepository,
    GrantRefresher,
    GrantWriter,
    GrantRepository,
    KeyRotation,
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
  exports: [Credentials, Secrets, McpOAuthService],
})
export class CredentialsModule {}

@Module({
  imports: [HttpModule, CredentialsModule],
  controllers: [OAuthController, OAuthCallbackController],
  providers: [OAuthCookie],
})
export class CredentialsRoutesModule {}
