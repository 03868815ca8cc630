import { Module } from '@nestjs/common';
import { EventsModule } from '../../core/events/events.module';
import { MemoryModule } from '../../core/memory/memory.module';
import { CatalogModule } from '../catalog/catalog.module';
import { ConnectionsModule } from '../connections/connections.module';
import { GivenLinks } from './given-links';
import { ResourceReader } from './resource-reader';
import { ResourceTool } from './resource-tool';
import { ServerLists } from './server-lists';
import { ServerPrompts } from './server-prompts';
import { ServerRequests } from './server-requests';

/** What servers offer beside tools: their lists of resources and prompts, and the requests for them. */
@Module({
  imports: [MemoryModule, EventsModule, ConnectionsModule, CatalogModule],
  providers: [GivenLinks, ResourceReader, ResourceTool, ServerLists, ServerPrompts, ServerRequests],
  exports: [GivenLinks, ResourceReader, ResourceTool, ServerPrompts, ServerRequests],
})
export class ServerResourcesModule {}
