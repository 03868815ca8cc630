import { Module } from '@nestjs/common';
import { HttpModule } from '../../core/http/http.module';
import { ConfiguredCredentialsModule } from './configuration/configured-credentials.module';
import { Credentials } from './credentials';
import { OAuthController } from './oauth/oauth.controller';
import { OAuthModule } from './oauth/oauth.module';
import { OAuthCallbackController } from './oauth/sign-in/oauth-callback.controller';
import { OAuthCookie } from './oauth/sign-in/oauth-cookie';

/** What is sent to a server to prove who we are: configured secrets and OAuth tokens. */
@Module({
  imports: [ConfiguredCredentialsModule, OAuthModule],
  providers: [Credentials],
  exports: [Credentials, OAuthModule],
})
export class CredentialsModule {}

@Module({
  imports: [HttpModule, OAuthModule],
  controllers: [OAuthController, OAuthCallbackController],
  providers: [OAuthCookie],
})
export class OAuthRoutesModule {}
