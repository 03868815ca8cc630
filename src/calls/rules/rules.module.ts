import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditModule } from '../../core/audit/audit.module';
import { DATA_SOURCE } from '../../core/database/data-source';
import { DatabaseModule } from '../../core/database/database.module';
import { EventsModule } from '../../core/events/events.module';
import { HttpModule } from '../../core/http/http.module';
import { ConnectorsModule } from '../../registry/connectors/connectors.module';
import { ServersModule } from '../../registry/servers/servers.module';
import { CatalogModule } from '../../remote/catalog/catalog.module';
import { ApprovalRule } from './approval-rule.entity';
import { ApprovedTool } from './approved-tool.entity';
import { ApprovedToolRepository } from './approved-tool.repository';
import { McpApprovalRulesService } from './mcp-approval-rules.service';
import { RequestRules } from './request-rules';
import { RuleRepository } from './rule.repository';
import { RulesController } from './rules.controller';
import { StandingRules } from './standing-rules';

/** Standing rules that allow, ask about or deny calls. */
@Module({
  imports: [
    TypeOrmModule.forFeature([ApprovalRule, ApprovedTool], DATA_SOURCE),
    DatabaseModule,
    ConnectorsModule,
    EventsModule,
    AuditModule,
    ServersModule,
    CatalogModule,
  ],
  providers: [
    ApprovedToolRepository,
    McpApprovalRulesService,
    RequestRules,
    RuleRepository,
    StandingRules,
  ],
  exports: [ApprovedToolRepository, McpApprovalRulesService, RequestRules, StandingRules],
})
export class RulesModule {}

@Module({ imports: [HttpModule, RulesModule], controllers: [RulesController] })
export class RulesRoutesModule {}
