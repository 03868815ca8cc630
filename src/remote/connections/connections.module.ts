import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { DATA_SOURCE } from '../../core/database/data-source';
import { DatabaseModule } from '../../core/database/database.module';
import { EncryptionModule } from '../../core/encryption/encryption.module';
import { EventsModule } from '../../core/events/events.module';
import { MemoryModule } from '../../core/memory/memory.module';
import { OutboundModule } from '../../core/outbound/outbound.module';
import { PeriodicTasksModule } from '../../core/schedule/periodic-tasks.module';
import { ConnectorsModule } from '../../registry/connectors/connectors.module';
import { CredentialsModule } from '../../registry/credentials/credentials.module';
import { ServersModule } from '../../registry/servers/servers.module';
import { ChannelsFactory } from './pool/channels-factory';
import { ConnectionPool } from './pool/connection-pool';
import { RotationAnnouncer } from './pool/rotation-announcer';
import { UserSessionLimits } from './pool/user-session-limits';
import { SessionStore } from './stored/session-store';
import { StoredSession } from './stored/stored-session.entity';
import { StoredSessionRepository } from './stored/stored-session.repository';
import { StoredSessions } from './stored/stored-sessions';
import { VacantSessions } from './stored/vacant-sessions';

/** This replica's connections to remote servers, in every protocol version. */
@Module({
  imports: [
    TypeOrmModule.forFeature([StoredSession], DATA_SOURCE),
    DatabaseModule,
    EncryptionModule,
    MemoryModule,
    PeriodicTasksModule,
    OutboundModule,
    EventsModule,
    ServersModule,
    ConnectorsModule,
    CredentialsModule,
  ],
  providers: [
    ChannelsFactory,
    ConnectionPool,
    RotationAnnouncer,
    UserSessionLimits,
    SessionStore,
    StoredSessionRepository,
    StoredSessions,
    VacantSessions,
  ],
  exports: [ConnectionPool, VacantSessions],
})
export class ConnectionsModule {}
