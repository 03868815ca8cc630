import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditModule } from '../../core/audit/audit.module';
import { DATA_SOURCE } from '../../core/database/data-source';
import { DatabaseModule } from '../../core/database/database.module';
import { EventsModule } from '../../core/events/events.module';
import { HttpModule } from '../../core/http/http.module';
import { MemoryModule } from '../../core/memory/memory.module';
import { ConnectorsModule } from '../../registry/connectors/connectors.module';
import { CatalogModule } from '../../remote/catalog/catalog.module';
import { RulesModule } from '../rules/rules.module';
import { ApprovalGate } from './approval-gate';
import { ApprovalListsRepository } from './approval-lists.repository';
import { ApprovalLoader } from './approval-loader';
import { ApprovalReaders } from './approval-readers';
import { ApprovalWaiters } from './approval-waiters';
import { Approval } from './approval.entity';
import { ApprovalRepository } from './approval.repository';
import { ApprovalsController } from './approvals.controller';
import { ChatApprovals } from './chat-approvals';
import { ChatPausesRepository } from './chat-pauses.repository';
import { HostPolicy } from './host-policy';
import { InboxReview } from './inbox-review';
import { McpApprovalsService } from './mcp-approvals.service';
import { OneTimeApprovals } from './one-time-approvals';
import { OpenApprovals } from './open-approvals';

/** One-time approvals, and the gate that weighs them with the rules and the host's policy. */
@Module({
  imports: [
    TypeOrmModule.forFeature([Approval], DATA_SOURCE),
    MemoryModule,
    DatabaseModule,
    ConnectorsModule,
    EventsModule,
    AuditModule,
    CatalogModule,
    RulesModule,
  ],
  providers: [
    ApprovalGate,
    ApprovalListsRepository,
    ApprovalLoader,
    ApprovalReaders,
    ApprovalRepository,
    ApprovalWaiters,
    ChatApprovals,
    ChatPausesRepository,
    HostPolicy,
    InboxReview,
    McpApprovalsService,
    OneTimeApprovals,
    OpenApprovals,
  ],
  exports: [ApprovalGate, ApprovalWaiters, ChatApprovals, McpApprovalsService, OneTimeApprovals],
})
export class ApprovalsModule {}

@Module({ imports: [HttpModule, ApprovalsModule], controllers: [ApprovalsController] })
export class ApprovalsRoutesModule {}
