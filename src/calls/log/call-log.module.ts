import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { DATA_SOURCE } from '../../core/database/data-source';
import { DatabaseModule } from '../../core/database/database.module';
import { EventsModule } from '../../core/events/events.module';
import { HttpModule } from '../../core/http/http.module';
import { ConnectorsModule } from '../../registry/connectors/connectors.module';
import { CallLog } from './call-log';
import { Call } from './call.entity';
import { CallRepository } from './call.repository';
import { CallsController } from './calls.controller';
import { McpCallsService } from './mcp-calls.service';
import { McpUsageService } from './usage/mcp-usage.service';
import { UsageController } from './usage/usage.controller';
import { UsageRepository } from './usage/usage.repository';

/** The record of every call, and usage figures from it. */
@Module({
  imports: [
    TypeOrmModule.forFeature([Call], DATA_SOURCE),
    DatabaseModule,
    ConnectorsModule,
    EventsModule,
  ],
  providers: [CallLog, CallRepository, McpCallsService, McpUsageService, UsageRepository],
  exports: [CallLog, McpCallsService, McpUsageService],
})
export class CallLogModule {}

@Module({ imports: [HttpModule, CallLogModule], controllers: [CallsController, UsageController] })
export class CallLogRoutesModule {}
