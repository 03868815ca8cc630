import { Module } from '@nestjs/common';
import { HttpModule } from '../../core/http/http.module';
import { CatalogModule } from '../../remote/catalog/catalog.module';
import { ServerResourcesModule } from '../../remote/resources/server-resources.module';
import { CallPathModule } from '../call-path/call-path.module';
import { RestrictionsModule } from '../restrictions/restrictions.module';
import { RulesModule } from '../rules/rules.module';
import { McpResourcesService } from './mcp-resources.service';
import { ResourcesController } from './resources.controller';

/** Reading resources and prompts, and building a model's context from them. */
@Module({
  imports: [CatalogModule, ServerResourcesModule, RulesModule, RestrictionsModule, CallPathModule],
  providers: [McpResourcesService],
  exports: [McpResourcesService],
})
export class ResourcesModule {}

@Module({ imports: [HttpModule, ResourcesModule], controllers: [ResourcesController] })
export class ResourcesRoutesModule {}
