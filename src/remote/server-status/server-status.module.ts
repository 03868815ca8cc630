import { Module } from '@nestjs/common';
import { HttpModule } from '../../core/http/http.module';
import { ConfiguredCredentialsModule } from '../../registry/credentials/configuration/configured-credentials.module';
import { ServersModule } from '../../registry/servers/servers.module';
import { CatalogModule } from '../catalog/catalog.module';
import { DiscoveryModule } from '../discovery/discovery.module';
import { McpServersService } from './mcp-servers.service';
import { ServersController } from './servers.controller';

/** Servers as the API shows them. A status comes from the catalog, which is why this is not in `registry/servers`. */
@Module({
  imports: [ServersModule, ConfiguredCredentialsModule, CatalogModule],
  providers: [McpServersService],
  exports: [McpServersService],
})
export class ServerStatusModule {}

@Module({
  imports: [HttpModule, ServerStatusModule, ServersModule, DiscoveryModule],
  controllers: [ServersController],
})
export class ServerStatusRoutesModule {}
