import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditModule } from '../../core/audit/audit.module';
import { DATA_SOURCE } from '../../core/database/data-source';
import { DatabaseModule } from '../../core/database/database.module';
import { EncryptionModule } from '../../core/encryption/encryption.module';
import { EventsModule } from '../../core/events/events.module';
import { HttpModule } from '../../core/http/http.module';
import { PeriodicTasksModule } from '../../core/schedule/periodic-tasks.module';
import { ConnectorsModule } from '../../registry/connectors/connectors.module';
import { CallLog } from './call-log';
import { CallWriter } from './call-writer.entity';
import { CallWriterRepository } from './call-writer.repository';
import { Call } from './call.entity';
import { CallRepository } from './call.repository';
import { CallsController } from './calls.controller';
import { McpCallsService } from './mcp-calls.service';
import { OpenRows } from './open-rows';
import { CallPayloads } from './payloads/call-payloads.entity';
import { Payloads } from './payloads/payloads';
import { McpUsageService } from './usage/mcp-usage.service';
import { UsageController } from './usage/usage.controller';
import { UsageRepository } from './usage/usage.repository';
import { PartitionRepository } from './partitions/partition.repository';
import { RollupRepository } from './usage/rollup.repository';
import { Rollups } from './usage/rollups';
import { UsageCoverage } from './usage/usage-coverage.entity';
import { UsagePending } from './usage/usage-pending.entity';
import { UsageRollup } from './usage/usage-rollup.entity';

/** The record of every call, and usage figures from it. */
@Module({
  imports: [
    TypeOrmModule.forFeature(
      [Call, CallPayloads, CallWriter, UsageCoverage, UsagePending, UsageRollup],
      DATA_SOURCE,
    ),
    PeriodicTasksModule,
    EncryptionModule,
    AuditModule,
    DatabaseModule,
    ConnectorsModule,
    EventsModule,
  ],
  providers: [
    CallLog,
    CallRepository,
    CallWriterRepository,
    OpenRows,
    Payloads,
    McpCallsService,
    McpUsageService,
    UsageRepository,
    PartitionRepository,
    RollupRepository,
    Rollups,
  ],
  exports: [CallLog, McpCallsService, McpUsageService, PartitionRepository, RollupRepository],
})
export class CallLogModule {}

@Module({ imports: [HttpModule, CallLogModule], controllers: [CallsController, UsageController] })
export class CallLogRoutesModule {}
