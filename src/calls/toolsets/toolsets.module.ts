import { Module } from '@nestjs/common';
import { AuditModule } from '../../core/audit/audit.module';
import { EventsModule } from '../../core/events/events.module';
import { HttpModule } from '../../core/http/http.module';
import { ResourcesModule } from '../resources/resources.module';
import { RestrictionsModule } from '../restrictions/restrictions.module';
import { McpToolsetsService } from './mcp-toolsets.service';
import { ToolsetHooks } from './toolset-hooks';
import { ToolsetsController } from './toolsets.controller';

/** Managing toolsets, and resolving one into the tools and context that an agent starts with. */
@Module({
  imports: [EventsModule, AuditModule, RestrictionsModule, ResourcesModule],
  providers: [McpToolsetsService, ToolsetHooks],
  exports: [McpToolsetsService, ToolsetHooks],
})
export class ToolsetsModule {}

@Module({ imports: [HttpModule, ToolsetsModule], controllers: [ToolsetsController] })
export class ToolsetsRoutesModule {}
