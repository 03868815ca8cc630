import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { DATA_SOURCE } from '../database/data-source';
import { Database } from '../database/database';
import { DatabaseModule } from '../database/database.module';
import { HttpModule } from '../http/http.module';
import { Settings } from '../options/settings';
import { PeriodicTasks } from '../schedule/periodic-tasks';
import { PeriodicTasksModule } from '../schedule/periodic-tasks.module';
import { CallRelay } from './call-relay';
import { ChangeFeed } from './change-feed';
import { EventBus } from './event-bus';
import { EventsController } from './events.controller';
import { Mailboxes } from './mailboxes';
import { McpEventsService } from './mcp-events.service';
import { StoredChange } from './stored-change.entity';
import { TenantWatchers } from './tenant-watchers';

/** News of changes: within this replica, between replicas, and for hosts and clients. */
@Module({
  imports: [
    TypeOrmModule.forFeature([StoredChange], DATA_SOURCE),
    DatabaseModule,
    PeriodicTasksModule,
  ],
  providers: [
    EventBus,
    {
      provide: ChangeFeed,
      inject: [Database, EventBus, PeriodicTasks, Settings],
      useFactory: (...needs: ConstructorParameters<typeof ChangeFeed>) =>
        new ChangeFeed(...needs).start(),
    },
    Mailboxes,
    CallRelay,
    TenantWatchers,
    McpEventsService,
  ],
  exports: [EventBus, ChangeFeed, Mailboxes, McpEventsService, TenantWatchers],
})
export class EventsModule {}

@Module({ imports: [HttpModule, EventsModule], controllers: [EventsController] })
export class EventsRoutesModule {}
