import { Param } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { JsonBody } from '../../core/http/parameters';
import { McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import { McpApprovalRulesService } from './mcp-approval-rules.service';
import type { McpApprovalRule, McpRuleCheck } from './rule';
import type { RuleDto } from './rule.dto';

@McpController('approval-rules')
export class RulesController {
  constructor(private readonly rules: McpApprovalRulesService) {}

  /** List the standing rules, each with whether it still applies. */
  @Route('GET', '', 'operator')
  list(@Caller() caller: McpCaller): Promise<McpApprovalRule[]> {
    return this.rules.list(caller);
  }

  /** Make a rule that allows, asks about or denies calls. */
  @Route('POST', '', 'admin')
  create(@Caller() caller: McpCaller, @JsonBody() rule: RuleDto): Promise<McpApprovalRule> {
    return this.rules.create(caller, rule);
  }

  /** Get the warnings that a rule would have, without making it. */
  @Route('POST', 'check', 'admin')
  check(@Caller() caller: McpCaller, @JsonBody() rule: RuleDto): Promise<McpRuleCheck> {
    return this.rules.check(caller, rule);
  }

  /** Delete a rule. */
  @Route('DELETE', ':id', 'admin')
  remove(@Caller() caller: McpCaller, @Param('id') id: string): Promise<void> {
    return this.rules.remove(caller, id);
  }
}
