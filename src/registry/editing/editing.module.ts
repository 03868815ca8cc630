import { Module } from '@nestjs/common';
import { ConnectorsModule } from '../connectors/connectors.module';
import { CredentialsModule } from '../credentials/credentials.module';
import { ServersModule } from '../servers/servers.module';
import { ConnectorInstaller } from './connector-installer';
import { OwnServers } from './own-servers';
import { ServerDefinitions } from './server-definitions';
import { ServerEditor } from './server-editor';

/** Every change that a person makes to a server: the tenant's own, a connector, or a personal one. */
@Module({
  imports: [ServersModule, ConnectorsModule, CredentialsModule],
  providers: [ConnectorInstaller, OwnServers, ServerDefinitions, ServerEditor],
  exports: [ConnectorInstaller, OwnServers, ServerDefinitions, ServerEditor],
})
export class EditingModule {}
