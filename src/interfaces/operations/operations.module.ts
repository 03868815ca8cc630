import { Module } from '@nestjs/common';
import { LimitsModule } from '../../calls/limits/limits.module';
import { CallLogModule } from '../../calls/log/call-log.module';
import { DatabaseModule } from '../../core/database/database.module';
import { EventsModule } from '../../core/events/events.module';
import { PeriodicTasksModule } from '../../core/schedule/periodic-tasks.module';
import { EditingModule } from '../../registry/editing/editing.module';
import { FeedModule } from '../feed/feed.module';
import { HousekeepingRepository } from './housekeeping.repository';
import { McpTenantsService } from './mcp-tenants.service';
import { McpHealthIndicator } from './mcp.health';
import { Retention } from './retention';

/** What it takes to run the module: health, retention and the removal of a tenant. */
@Module({
  imports: [
    PeriodicTasksModule,
    DatabaseModule,
    EventsModule,
    EditingModule,
    CallLogModule,
    LimitsModule,
    FeedModule,
  ],
  providers: [HousekeepingRepository, McpHealthIndicator, McpTenantsService, Retention],
  exports: [McpHealthIndicator, McpTenantsService],
})
export class OperationsModule {}
