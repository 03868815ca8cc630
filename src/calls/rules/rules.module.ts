import { Module } from '@nestjs/common';
import { AuditModule } from '../../core/audit/audit.module';
import { DatabaseModule } from '../../core/database/database.module';
import { EventsModule } from '../../core/events/events.module';
import { HttpModule } from '../../core/http/http.module';
import { ServersModule } from '../../registry/servers/servers.module';
import { CatalogModule } from '../../remote/catalog/catalog.module';
import { ApprovedToolRepository } from './approved-tool.repository';
import { McpApprovalRulesService } from './mcp-approval-rules.service';
import { RequestRules } from './request-rules';
import { RuleRepository } from './rule.repository';
import { RulesController } from './rules.controller';
import { StandingRules } from './standing-rules';

/** Standing rules that allow, ask about or deny calls. */
@Module({
  imports: [DatabaseModule, EventsModule, AuditModule, ServersModule, CatalogModule],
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
