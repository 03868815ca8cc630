import { Param } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { JsonBody, QueryString } from '../../core/http/parameters';
import { Answer, McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import type { McpApproval, McpDecidedApproval } from './approval';
import type { ApprovalsQuery, DecisionDto } from './approval.dto';
import { McpApprovalsService } from './mcp-approvals.service';

@McpController('approvals')
export class ApprovalsController {
  constructor(private readonly approvals: McpApprovalsService) {}

  /** List the pending approvals, or those of another status. A `Link` header leads to any more. */
  @Route('GET', '', 'agent')
  async list(
    @Caller() caller: McpCaller,
    @QueryString() query: ApprovalsQuery,
  ): Promise<Answer<McpApproval[]>> {
    const approvals = await this.approvals.list(caller, query);
    if (approvals.nextCursor === null) return new Answer(approvals, {});
    const next = new URLSearchParams({ ...(query as object), cursor: approvals.nextCursor });
    return new Answer(approvals, { headers: { link: `<?${next.toString()}>; rel="next"` } });
  }

  /** Get an approval. An agent sees only its own, and those of which it is an approver. */
  @Route('GET', ':id', 'agent')
  get(@Caller() caller: McpCaller, @Param('id') id: string): Promise<McpApproval> {
    return this.approvals.get(caller, id);
  }

  /** Approve or reject a call as one of its approvers, and perhaps remember that as a rule. */
  @Route('POST', ':id/decide', 'agent')
  decide(
    @Caller() caller: McpCaller,
    @Param('id') id: string,
    @JsonBody() decision: DecisionDto,
  ): Promise<McpDecidedApproval> {
    return this.approvals.decide(caller, id, decision);
  }

  /** Withdraw a pending or unused approval, or lift a rejection. */
  @Route('DELETE', ':id', 'agent')
  withdraw(@Caller() caller: McpCaller, @Param('id') id: string): Promise<void> {
    return this.approvals.withdraw(caller, id);
  }
}
