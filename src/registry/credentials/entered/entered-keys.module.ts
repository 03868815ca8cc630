import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditModule } from '../../../core/audit/audit.module';
import { DATA_SOURCE } from '../../../core/database/data-source';
import { DatabaseModule } from '../../../core/database/database.module';
import { EventsModule } from '../../../core/events/events.module';
import { PeriodicTasksModule } from '../../../core/schedule/periodic-tasks.module';
import { ConnectorsModule } from '../../connectors/connectors.module';
import { ServersModule } from '../../servers/servers.module';
import { SecretStoreModule } from '../store/secret-store.module';
import { EnteredKeyHooks } from './entered-key-hooks';
import { EnteredKey } from './entered-key.entity';
import { EnteredKeyRepository } from './entered-key.repository';
import { EnteredKeys } from './entered-keys';
import { McpCredentialsService } from './mcp-credentials.service';

/** The keys that tenants and users enter, whose values are in the secret store. */
@Module({
  imports: [
    TypeOrmModule.forFeature([EnteredKey], DATA_SOURCE),
    PeriodicTasksModule,
    DatabaseModule,
    EventsModule,
    AuditModule,
    ServersModule,
    ConnectorsModule,
    SecretStoreModule,
  ],
  providers: [EnteredKeyHooks, EnteredKeyRepository, EnteredKeys, McpCredentialsService],
  exports: [EnteredKeyRepository, EnteredKeys, McpCredentialsService],
})
export class EnteredKeysModule {}
