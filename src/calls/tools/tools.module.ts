import { Module } from '@nestjs/common';
import { HttpModule } from '../../core/http/http.module';
import { MemoryModule } from '../../core/memory/memory.module';
import { CatalogModule } from '../../remote/catalog/catalog.module';
import { CallPathModule } from '../call-path/call-path.module';
import { RestrictionsModule } from '../restrictions/restrictions.module';
import { CallController } from './call.controller';
import { InstructionsController } from './instructions.controller';
import { McpToolsService } from './mcp-tools.service';
import { ToolsController } from './tools.controller';

/** Listing, searching and calling tools. */
@Module({
  imports: [CatalogModule, MemoryModule, RestrictionsModule, CallPathModule],
  providers: [McpToolsService],
  exports: [McpToolsService],
})
export class ToolsModule {}

@Module({
  imports: [HttpModule, ToolsModule, RestrictionsModule, CallPathModule],
  controllers: [InstructionsController, CallController, ToolsController],
})
export class ToolsRoutesModule {}
