import { ApprovalGate } from './approval-gate';
import { ApprovalRepository } from './approval.repository';
import { ApprovedToolRepository } from './approved-tool.repository';
import { HostPolicy } from './host-policy';
import { McpApprovalRulesService } from './mcp-approval-rules.service';
import { McpApprovalsService } from './mcp-approvals.service';
import { OneTimeApprovals } from './one-time-approvals';
import { RuleRepository } from './rule.repository';
import { StandingRules } from './standing-rules';
import { ApprovalWaiters } from './approval-waiters';
import { InboxReview } from './inbox-review';
import { OpenApprovals } from './open-approvals';
import { RequestRules } from './request-rules';

export const approvalProviders = [
  ApprovalGate,
  ApprovalRepository,
  ApprovedToolRepository,
  ApprovalWaiters,
  HostPolicy,
  InboxReview,
  OpenApprovals,
  RequestRules,
  McpApprovalRulesService,
  McpApprovalsService,
  OneTimeApprovals,
  RuleRepository,
  StandingRules,
];
