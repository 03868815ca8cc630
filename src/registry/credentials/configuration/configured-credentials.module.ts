import { Module } from '@nestjs/common';
import { ConfigModule } from '@nestjs/config';
import { SecretResolver } from '../../../core/options/extension-points';
import { HOST_SECRET_RESOLVER } from '../../../core/options/options.module';
import { ServersModule } from '../../servers/servers.module';
import { EnteredKeysModule } from '../entered/entered-keys.module';
import { ConfigSecretResolver } from './config-secret-resolver';
import { ConfiguredCredentials } from './configured-credentials';
import { Secrets } from './secrets';

/** Reads the values of configuration keys, from the host's `secretResolver` or from its configuration. */
@Module({
  imports: [ConfigModule, ServersModule, EnteredKeysModule],
  providers: [
    {
      provide: SecretResolver,
      inject: [HOST_SECRET_RESOLVER, ConfigSecretResolver],
      useFactory: (own: SecretResolver | null, fallback: SecretResolver) => own ?? fallback,
    },
    ConfigSecretResolver,
    ConfiguredCredentials,
    Secrets,
  ],
  exports: [ConfiguredCredentials, Secrets],
})
export class ConfiguredCredentialsModule {}
