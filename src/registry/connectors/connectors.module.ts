import { Module } from '@nestjs/common';
import { EventsModule } from '../../core/events/events.module';
import { PeriodicTasksModule } from '../../core/schedule/periodic-tasks.module';
import { ServersModule } from '../servers/servers.module';
import { ConnectorDefinitions } from './connector-definitions';
import { ServerDirectory } from './server-directory';
import { ServerVisibility } from './server-visibility';
import { SharedCopies } from './shared-copies';

/** The servers that the host provides, and so which servers each tenant and each caller has. */
@Module({
  imports: [PeriodicTasksModule, EventsModule, ServersModule],
  providers: [ConnectorDefinitions, ServerDirectory, ServerVisibility, SharedCopies],
  exports: [ConnectorDefinitions, ServerDirectory, ServerVisibility],
})
export class ConnectorsModule {}
