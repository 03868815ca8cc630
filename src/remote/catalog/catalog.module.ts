import { Module } from '@nestjs/common';
import { DiscoveryModule as NestDiscoveryModule } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import { DATA_SOURCE } from '../../core/database/data-source';
import { DatabaseModule } from '../../core/database/database.module';
import { EventsModule } from '../../core/events/events.module';
import { MemoryModule } from '../../core/memory/memory.module';
import { ConnectorsModule } from '../../registry/connectors/connectors.module';
import { CatalogBuilder } from './catalog-builder';
import { Catalogs } from './catalogs';
import { CodeTools } from './code-tools';
import { StoredListing } from './listing.entity';
import { ListingRepository } from './listing.repository';
import { ModelSchemas } from './models/model-schemas';
import { SchemaChecks } from './schemas/schema-checks';
import { StoredToolList } from './stored-tool-list.entity';
import { ToolListRepository } from './tool-list.repository';
import { ToolLists } from './tool-lists';

/** Each tenant's tools under their catalog names, from stored lists and from the host's code. */
@Module({
  imports: [
    TypeOrmModule.forFeature([StoredListing, StoredToolList], DATA_SOURCE),
    NestDiscoveryModule,
    MemoryModule,
    DatabaseModule,
    EventsModule,
    ConnectorsModule,
  ],
  providers: [
    CatalogBuilder,
    Catalogs,
    CodeTools,
    ListingRepository,
    ModelSchemas,
    SchemaChecks,
    ToolListRepository,
    ToolLists,
  ],
  exports: [
    CatalogBuilder,
    Catalogs,
    ListingRepository,
    ModelSchemas,
    SchemaChecks,
    ToolListRepository,
    ToolLists,
  ],
})
export class CatalogModule {}
