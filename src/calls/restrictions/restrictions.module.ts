import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { DATA_SOURCE } from '../../core/database/data-source';
import { DatabaseModule } from '../../core/database/database.module';
import { EventsModule } from '../../core/events/events.module';
import { CatalogModule } from '../../remote/catalog/catalog.module';
import { Restrictions } from './restrictions';
import { ToolViews } from './tool-views';
import { Toolset } from './toolset.entity';
import { ToolsetRepository } from './toolset.repository';

/** Stored toolsets, and what they leave a caller of the catalog. */
@Module({
  imports: [
    TypeOrmModule.forFeature([Toolset], DATA_SOURCE),
    DatabaseModule,
    EventsModule,
    CatalogModule,
  ],
  providers: [Restrictions, ToolViews, ToolsetRepository],
  exports: [Restrictions, ToolViews, ToolsetRepository],
})
export class RestrictionsModule {}
