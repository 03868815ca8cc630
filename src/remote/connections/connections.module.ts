import { Module } from '@nestjs/common';
import { EventsModule } from '../../core/events/events.module';
import { OutboundModule } from '../../core/outbound/outbound.module';
import { PeriodicTasksModule } from '../../core/schedule/periodic-tasks.module';
import { CredentialsModule } from '../../registry/credentials/credentials.module';
import { ServersModule } from '../../registry/servers/servers.module';
import { ConnectionPool } from './pool/connection-pool';

/** This replica's connections to remote servers, in every protocol version. */
@Module({
  imports: [PeriodicTasksModule, OutboundModule, EventsModule, ServersModule, CredentialsModule],
  providers: [ConnectionPool],
  exports: [ConnectionPool],
})
export class ConnectionsModule {}
