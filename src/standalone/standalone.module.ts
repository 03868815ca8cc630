import type { DynamicModule, Provider } from '@nestjs/common';
import { ConfigService } from '@nestjs/config';
import { McpModule } from '../mcp.module';
import type { McpOptions } from '../core/options/mcp-options';
import { ConfigSecretResolver } from '../registry/credentials/configuration/config-secret-resolver';
import { ApiKeyRepository } from './access/api-key.repository';
import { ApiKeysService } from './access/api-keys.service';
import { Administration } from './administration';
import type { Configuration } from './configuration';
import { withDatabase } from './connect';
import { FolderSecretResolver } from './folder-secret-resolver';

/** `McpModule` with the standalone's providers inside it, since they share its database and events. */
export async function standaloneModule(
  { settings, secretsDir }: Configuration,
  options: McpOptions,
  providers: Provider[] = [],
): Promise<DynamicModule> {
  // Inside Nest, a failure to connect could not be told from any other.
  if (!('embedded' in settings.database)) await withDatabase(settings.database, async () => {});

  const variables = new ConfigSecretResolver(new ConfigService());
  const secretResolver = secretsDir ? new FolderSecretResolver(secretsDir, variables) : undefined;
  const module = McpModule.forRoot({ ...settings, secretResolver, ...options });
  module.providers?.push(ApiKeyRepository, ApiKeysService, Administration, ...providers);
  return module;
}
