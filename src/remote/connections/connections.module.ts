import { Module } from '@nestjs/common';
import { EventsModule } from '../../core/events/events.module';
import { MemoryModule } from '../../core/memory/memory.module';
import { OutboundModule } from '../../core/outbound/outbound.module';
import { PeriodicTasksModule } from '../../core/schedule/periodic-tasks.module';
import { CredentialsModule } from '../../registry/credentials/credentials.module';
import { ChannelsFactory } from './pool/channels-factory';
import { ConnectionPool } from './pool/connection-pool';
import { RotationAnnouncer } from './pool/rotation-announcer';
import { UserSessionLimits } from './pool/user-session-limits';

/** This replica's connections to remote servers, in every protocol version. */
@Module({
  imports: [MemoryModule, PeriodicTasksModule, OutboundModule, EventsModule, CredentialsModule],
  providers: [ChannelsFactory, ConnectionPool, RotationAnnouncer, UserSessionLimits],
  exports: [ConnectionPool],
})
export class ConnectionsModule {}
