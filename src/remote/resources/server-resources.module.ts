import { Module } from '@nestjs/common';
import { EventsModule } from '../../core/events/events.module';
import { MemoryModule } from '../../core/memory/memory.module';
import { CatalogModule } from '../catalog/catalog.module';
import { ConnectionsModule } from '../connections/connections.module';
import { ResourceReader } from './resource-reader';
import { ResourceTool } from './resource-tool';
import { ServerLists } from './server-lists';
import { ServerPrompts } from './server-prompts';
import { ServerRequests } from './server-requests';

/** What servers offer beside tools: their lists of resources and prompts, and the requests for them. */
@Module({
  imports: [MemoryModule, EventsModule, ConnectionsModule, CatalogModule],
  providers: [ResourceReader, ResourceTool, ServerLists, ServerPrompts, ServerRequests],
  exports: [ResourceReader, ResourceTool, ServerPrompts, ServerRequests],
})
export class ServerResourcesModule {}
