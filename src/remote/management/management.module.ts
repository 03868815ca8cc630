import { Module } from '@nestjs/common';
import { HttpModule } from '../../core/http/http.module';
import { ConnectorsModule } from '../../registry/connectors/connectors.module';
import { ConfiguredCredentialsModule } from '../../registry/credentials/configuration/configured-credentials.module';
import { EditingModule } from '../../registry/editing/editing.module';
import { ServersModule } from '../../registry/servers/servers.module';
import { CatalogModule } from '../catalog/catalog.module';
import { DiscoveryModule } from '../discovery/discovery.module';
import { PinningModule } from '../pinning/pinning.module';
import { ConnectorsController } from './connectors.controller';
import { McpConnectorsService } from './mcp-connectors.service';
import { McpMyServersService } from './mcp-my-servers.service';
import { McpPersonalServersService } from './mcp-personal-servers.service';
import { McpServersService } from './mcp-servers.service';
import { MyServersController } from './my-servers.controller';
import { PersonalServersController } from './personal-servers.controller';
import { ServerPresenter } from './server-presenter';
import { ServersController } from './servers.controller';

const SERVICES = [
  McpConnectorsService,
  McpMyServersService,
  McpPersonalServersService,
  McpServersService,
];

/**
 * The services by which people manage servers. Each answer has a status from the catalog, which is
 * why this is not in `registry`.
 */
@Module({
  imports: [
    ConnectorsModule,
    ConfiguredCredentialsModule,
    EditingModule,
    CatalogModule,
    DiscoveryModule,
    PinningModule,
  ],
  providers: [...SERVICES, ServerPresenter],
  exports: SERVICES,
})
export class ManagementModule {}

@Module({
  imports: [HttpModule, ManagementModule, ServersModule, DiscoveryModule],
  controllers: [
    ServersController,
    ConnectorsController,
    MyServersController,
    PersonalServersController,
  ],
})
export class ManagementRoutesModule {}
