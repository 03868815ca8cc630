import { Module } from '@nestjs/common';
import { HttpModule } from '../../core/http/http.module';
import { OutboundModule } from '../../core/outbound/outbound.module';
import { ConnectorsModule } from '../connectors/connectors.module';
import { ConfiguredCredentialsModule } from '../credentials/configuration/configured-credentials.module';
import { EditingModule } from '../editing/editing.module';
import { ServersModule } from '../servers/servers.module';
import { AddressPreview } from './address-preview';
import { ImportController } from './import.controller';
import { McpConfigFilesService } from './mcp-config-files.service';

/** Import and export of other MCP clients' config files. */
@Module({
  imports: [
    OutboundModule,
    ServersModule,
    ConnectorsModule,
    EditingModule,
    ConfiguredCredentialsModule,
  ],
  providers: [AddressPreview, McpConfigFilesService],
  exports: [McpConfigFilesService],
})
export class ConfigFilesModule {}

@Module({ imports: [HttpModule, ConfigFilesModule], controllers: [ImportController] })
export class ConfigFilesRoutesModule {}
