import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditModule } from '../../core/audit/audit.module';
import { DATA_SOURCE } from '../../core/database/data-source';
import { DatabaseModule } from '../../core/database/database.module';
import { EventsModule } from '../../core/events/events.module';
import { OutboundModule } from '../../core/outbound/outbound.module';
import { DeletedServers } from './deleted-servers.entity';
import { McpServerRepository } from './mcp-server.repository';
import { HostControllers } from './pipes/host-controllers';
import { RemovedAccess } from './removed-access.entity';
import { ServerRules } from './rules/server-rules';
import { SecretChanges } from './secret-changes';
import { ServerHooks } from './server-hooks';
import { ServerWriter } from './server-writer';
import { Server } from './server.entity';

/** Each tenant's server definitions, and the rules that they must meet. */
@Module({
  imports: [
    TypeOrmModule.forFeature([Server, DeletedServers, RemovedAccess], DATA_SOURCE),
    DatabaseModule,
    OutboundModule,
    EventsModule,
    AuditModule,
  ],
  providers: [
    HostControllers,
    McpServerRepository,
    SecretChanges,
    ServerHooks,
    ServerRules,
    ServerWriter,
  ],
  exports: [McpServerRepository, SecretChanges, ServerHooks, ServerRules, ServerWriter],
})
export class ServersModule {}
