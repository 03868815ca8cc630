import { type DynamicModule, Module, type Provider } from '@nestjs/common';
import { ConfigService } from '@nestjs/config';
import { RouterModule } from '@nestjs/core';
import { DatabaseModule } from '../core/database/database.module';
import type { McpOptions } from '../core/options/mcp-options';
import { PeriodicTasksModule } from '../core/schedule/periodic-tasks.module';
import { McpModule } from '../mcp.module';
import { ConfigSecretResolver } from '../registry/credentials/configuration/config-secret-resolver';
import { SecretStoreModule } from '../registry/credentials/store/secret-store.module';
import { ServersModule } from '../registry/servers/servers.module';
import { ApiKeysModule, ApiKeysRoutesModule } from './access/api-keys.module';
import { Administration } from './administration';
import type { Configuration } from './configuration';
import { withDatabase } from './connect';
import { FolderSecretResolver } from './folder-secret-resolver';

/** The standalone server as a host of `McpModule`. */
@Module({
  imports: [ApiKeysModule, DatabaseModule, PeriodicTasksModule, SecretStoreModule, ServersModule],
  providers: [Administration],
})
class StandaloneModule {}

/** `providers` are those that only the server needs, and not the other commands. */
export async function standaloneModule(
  { settings, secretsDir }: Configuration,
  options: McpOptions,
  providers: Provider[] = [],
): Promise<DynamicModule> {
  // Inside Nest, a failure to connect could not be told from any other.
  if (!('embedded' in settings.database)) await withDatabase(settings.database, async () => {});

  const variables = new ConfigSecretResolver(new ConfigService());
  const secretResolver = secretsDir ? new FolderSecretResolver(secretsDir, variables) : undefined;
  const routes = [
    ApiKeysRoutesModule,
    RouterModule.register([{ path: settings.routePrefix, module: ApiKeysRoutesModule }]),
  ];
  return {
    module: StandaloneModule,
    imports: [
      McpModule.forRoot({ ...settings, secretResolver, ...options }),
      ...(options.http ? routes : []),
    ],
    providers,
  };
}
