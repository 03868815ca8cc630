import { Module } from '@nestjs/common';
import { HttpModule } from '../../core/http/http.module';
import { ConnectorsModule } from '../connectors/connectors.module';
import { ConfiguredCredentialsModule } from './configuration/configured-credentials.module';
import { Credentials } from './credentials';
import { CredentialsController } from './entered/credentials.controller';
import { EnteredKeysModule } from './entered/entered-keys.module';
import { OAuthController } from './oauth/oauth.controller';
import { OAuthModule } from './oauth/oauth.module';
import { PersonalOAuthController } from './oauth/personal-oauth.controller';
import { OAuthCallbackController } from './oauth/sign-in/oauth-callback.controller';
import { OAuthCookie } from './oauth/sign-in/oauth-cookie';

/** What is sent to a server to prove who we are: configured secrets, entered keys and OAuth tokens. */
@Module({
  imports: [ConnectorsModule, ConfiguredCredentialsModule, EnteredKeysModule, OAuthModule],
  providers: [Credentials],
  exports: [Credentials, EnteredKeysModule, OAuthModule],
})
export class CredentialsModule {}

@Module({
  imports: [HttpModule, EnteredKeysModule, OAuthModule],
  controllers: [
    CredentialsController,
    OAuthController,
    PersonalOAuthController,
    OAuthCallbackController,
  ],
  providers: [OAuthCookie],
})
export class CredentialsRoutesModule {}
