import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { DATA_SOURCE } from '../../core/database/data-source';
import { DatabaseModule } from '../../core/database/database.module';
import { EventsModule } from '../../core/events/events.module';
import { MemoryModule } from '../../core/memory/memory.module';
import { PeriodicTasksModule } from '../../core/schedule/periodic-tasks.module';
import { CatalogModule } from '../catalog/catalog.module';
import { ConnectionsModule } from '../connections/connections.module';
import { GivenLinks } from './given-links';
import { StoredLinks } from './given-links.entity';
import { GivenLinksRepository } from './given-links.repository';
import { ResourceReader } from './resource-reader';
import { ResourceTool } from './resource-tool';
import { ServerLists } from './server-lists';
import { ServerPrompts } from './server-prompts';
import { ServerRequests } from './server-requests';

/** What servers offer beside tools: their lists of resources and prompts, and the requests for them. */
@Module({
  imports: [
    TypeOrmModule.forFeature([StoredLinks], DATA_SOURCE),
    DatabaseModule,
    PeriodicTasksModule,
    MemoryModule,
    EventsModule,
    ConnectionsModule,
    CatalogModule,
  ],
  providers: [
    GivenLinks,
    GivenLinksRepository,
    ResourceReader,
    ResourceTool,
    ServerLists,
    ServerPrompts,
    ServerRequests,
  ],
  exports: [GivenLinks, ResourceReader, ResourceTool, ServerPrompts, ServerRequests],
})
export class ServerResourcesModule {}
