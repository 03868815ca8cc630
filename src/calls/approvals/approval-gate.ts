import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError } from '../../core/common/errors';
import type { JsonObject } from '../../core/common/json/json';
import type { ApprovalEffect } from '../../core/options/extension-points';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';
import { subjectOf } from '../rules/rule-subject';
import { StandingRules } from '../rules/standing-rules';
import { deniedByRule, effectOn } from '../rules/verdict';
import type { McpApproval } from './approval';
import { exactCall } from './exact-call';
import { HostPolicy } from './host-policy';
import { NO_LONGER_NEEDED, OneTimeApprovals } from './one-time-approvals';
import { OpenApprovals } from './open-approvals';

/** Why a call may go. */
export interface Permission {
  /** The approval that the call has used up, if any. */
  approvalId: string | null;
  /** True if it would need an approval but for an allow rule. */
  isByRule: boolean;
  /** What the host's policy answered. */
  policy: ApprovalEffect | undefined;
}

/** Decides whether a call may go, must wait for a person, or is refused, which it throws. */
@Injectable()
export class ApprovalGate {
  constructor(
    private readonly policy: HostPolicy,
    private readonly rules: StandingRules,
    private readonly approvals: OneTimeApprovals,
    private readonly open: OpenApprovals,
  ) {}

  /** Uses up the call's approval if it has one, and asks for one if it needs one. */
  async permit(
    caller: McpCaller,
    tool: CatalogTool,
    args: JsonObject,
  ): Promise<Permission | { pending: McpApproval }> {
    const policy = await this.policy.decide(caller, tool, args);
    // The loop repeats only if the call's approval changes between two of these statements.
    for (;;) {
      const { mustAsk, overridesAllow, isByRule, own } = await this.assess(
        caller,
        tool,
        args,
        policy,
      );
      if (!mustAsk && !own) return { approvalId: null, isByRule, policy };

      const call = exactCall(caller, tool, args);
      // The approval is used up even where a rule allows the call. Otherwise it could run again once
      // that rule is gone.
      const approvalId = await this.approvals.use(call);
      if (approvalId) return { approvalId, isByRule: false, policy };

      const approval = mustAsk ? await this.approvals.open(call, overridesAllow) : own;
      if (approval?.status === 'rejected') throw rejection(approval);
      if (approval?.status !== 'pending') continue;
      if (mustAsk) return { pending: approval as McpApproval };
      await this.approvals.close(caller.tenantId, new Map([[approval.id, NO_LONGER_NEEDED]]));
    }
  }

  /** The approval that this call would wait for, if any. Unlike `permit`, it uses none up. */
  async request(
    caller: McpCaller,
    tool: CatalogTool,
    args: JsonObject,
  ): Promise<McpApproval | undefined> {
    const policy = await this.policy.decide(caller, tool, args);
    const { mustAsk, overridesAllow } = await this.assess(caller, tool, args, policy);
    if (!mustAsk) return undefined;
    const approval = await this.approvals.open(exactCall(caller, tool, args), overridesAllow);
    return approval.status === 'pending' ? approval : undefined;
  }

  /** Whether a permission that was given a while ago holds under the rules as they are now. */
  async stillHolds(permission: Permission, caller: McpCaller, tool: CatalogTool, args: JsonObject) {
    const { mustAsk } = await this.assess(caller, tool, args, permission.policy);
    return !mustAsk || permission.approvalId !== null;
  }

  /** Throws if a rule or the policy denies the call. */
  private async assess(
    caller: McpCaller,
    tool: CatalogTool,
    args: JsonObject,
    policy?: ApprovalEffect,
  ) {
    const book = await this.rules.of(caller.tenantId);
    const ruling = book.judge({ subject: subjectOf(tool), userId: caller.userId, args });
    const effect = effectOn(tool, ruling, policy);
    if (ruling?.effect === 'deny') throw deniedByRule(ruling.rule);
    if (effect === 'deny') {
      throw new McpCatalogError('call_denied', "This application's policy denies this call.");
    }
    if (effect === 'ask')
      return { mustAsk: true, overridesAllow: policy === 'ask', isByRule: false };

    // What a person has rejected never runs unasked, even if the tool has changed since.
    const related = await this.open.relatedTo(caller, tool, args);
    const wasRejected = related.some((approval) => approval.rejectsTheseArguments);
    return {
      mustAsk: wasRejected,
      overridesAllow: wasRejected,
      isByRule: tool.requiresApproval && ruling?.effect === 'allow',
      own: related.find((approval) => approval.isForThisCall),
    };
  }
}

function rejection({
  reason,
  expiresAt,
}: Pick<McpApproval, 'reason' | 'expiresAt'>): McpCatalogError {
  const why = reason ? ` The reason given: ${reason}` : '';
  return new McpCatalogError(
    'approval_rejected',
    `An operator rejected this call, and the same one is refused until ${expiresAt}.${why}`,
  );
}
