import { Injectable } from '@nestjs/common';
import type { CatalogTool } from '../catalog/catalog-tool';
import type { McpCaller } from '../common/caller';
import { McpCatalogError } from '../common/errors';
import type { JsonObject } from '../common/json';
import type { McpApproval } from './approval';
import { HostPolicy } from './host-policy';
import { type Clearance, OneTimeApprovals } from './one-time-approvals';
import type { Rule } from './rule';
import { subjectOf } from './rule-subject';
import { StandingRules } from './standing-rules';

/** Decides whether a call may go. Throws if it may not. */
@Injectable()
export class ApprovalGate {
  constructor(
    private readonly policy: HostPolicy,
    private readonly rules: StandingRules,
    private readonly approvals: OneTimeApprovals,
  ) {}

  async clear(caller: McpCaller, tool: CatalogTool, args: JsonObject): Promise<Clearance> {
    const mustAsk = await this.mustAsk(caller, tool, args);
    if (mustAsk) return this.approvals.clear(caller, tool, args);
    return { approvalId: null, isByRule: tool.requiresApproval };
  }

  /** The approval that this call would wait for, if any. Unlike `clear`, it uses none up. */
  async request(
    caller: McpCaller,
    tool: CatalogTool,
    args: JsonObject,
  ): Promise<McpApproval | undefined> {
    if (!(await this.mustAsk(caller, tool, args))) return undefined;
    return this.approvals.pendingFor(caller, tool, args);
  }

  /** The stricter of the policy and the rules holds; where both are silent, the tool's default. */
  private async mustAsk(caller: McpCaller, tool: CatalogTool, args: JsonObject): Promise<boolean> {
    const advice = await this.policy.decide(caller, tool, args);
    const book = await this.rules.of(caller.tenantId);
    const ruling = book.judge({ subject: subjectOf(tool), userId: caller.userId, args });

    if (ruling?.effect === 'deny') throw denial(ruling.rule);
    if (advice === 'deny') {
      throw new McpCatalogError('call_denied', "This application's policy denies this call.");
    }
    if (!advice && !ruling) return tool.requiresApproval;
    return advice === 'ask' || ruling?.effect === 'ask';
  }
}

function denial({ id, reason }: Rule): McpCatalogError {
  const why = reason ? ` The reason given: ${reason}` : '';
  return new McpCatalogError('call_denied', `The rule ${id} denies this call.${why}`);
}
