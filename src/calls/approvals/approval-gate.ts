import { Injectable } from '@nestjs/common';
import { McpCatalogError } from '../../core/common/errors';
import { subjectOf } from '../rules/rule-subject';
import { StandingRules } from '../rules/standing-rules';
import { deniedByRule, effectOn, reasonGiven } from '../rules/verdict';
import type { McpApproval } from './approval';
import type { RelatedApproval } from './approval-lists.repository';
import { ApprovalReaders } from './approval-readers';
import type { RequestTerms } from './approval.repository';
import { type ToolCall, exactCall } from './exact-call';
import { HostPolicy, type PolicyVerdict } from './host-policy';
import { NO_LONGER_NEEDED, OneTimeApprovals } from './one-time-approvals';
import { OpenApprovals } from './open-approvals';
import { type UsedApproval, requiredApprovers, wasGivenBy } from './required-approvers';

/** Why a call may go. */
export interface Permission {
  /** The approval that the call has used up, if any. */
  approvalId: string | null;
  /** Who gave that approval. */
  used?: UsedApproval;
  /** True if it would need an approval but for an allow rule. */
  isByRule: boolean;
  /** What the host's policy answered. */
  policy: PolicyVerdict | undefined;
}

interface Assessment {
  /** The terms of the approval that the call needs, if it needs one. */
  ask?: RequestTerms;
  isByRule: boolean;
  /** The call's open approval, though it may need none. */
  own?: RelatedApproval;
}

/** Decides whether a call may go or must wait for a person, and throws if it is refused. */
@Injectable()
export class ApprovalGate {
  constructor(
    private readonly policy: HostPolicy,
    private readonly rules: StandingRules,
    private readonly approvals: OneTimeApprovals,
    private readonly open: OpenApprovals,
    private readonly readers: ApprovalReaders,
  ) {}

  /** Uses up the call's approval if it has one, and asks for one if it needs one. */
  async permit(toolCall: ToolCall): Promise<Permission | { pending: McpApproval }> {
    const { caller } = toolCall;
    const policy = await this.policy.decide(toolCall);
    // The loop repeats only if the call's approval changes between two of these statements.
    for (;;) {
      const { ask, isByRule, own } = await this.assess(toolCall, policy);
      if (!ask && !own) return { approvalId: null, isByRule, policy };

      const call = exactCall(toolCall);
      const forEveryRun = await this.approvals.rejectionForEveryRun(call);
      if (forEveryRun) throw rejection(forEveryRun);
      // The approval is used up even where a rule allows the call. Otherwise it could run again once
      // that rule is gone.
      const used = await this.approvals.use(call);
      if (used && (!ask || wasGivenBy(used, caller, ask.approvers)))
        return { approvalId: used.id, used, isByRule: false, policy };
      if (used) await this.approvals.invalidate(caller.tenantId, used.id);

      const approval = ask ? await this.approvals.open(call, ask) : own;
      if (approval?.status === 'rejected') throw rejection(approval);
      if (approval?.status !== 'pending') continue;
      if (ask) return { pending: this.shown(toolCall, approval as McpApproval, ask) };
      await this.approvals.close(caller.tenantId, new Map([[approval.id, NO_LONGER_NEEDED]]));
    }
  }

  /** The approval that this call would wait for, if any. Unlike `permit`, it uses none up. */
  async request(toolCall: ToolCall): Promise<McpApproval | undefined> {
    const { ask } = await this.assess(toolCall, await this.policy.decide(toolCall));
    if (!ask) return undefined;
    const call = exactCall(toolCall);
    if (await this.approvals.rejectionForEveryRun(call)) return undefined;
    const approval = await this.approvals.open(call, ask);
    return approval.status === 'pending' ? this.shown(toolCall, approval, ask) : undefined;
  }

  /** Whether a permission that was given a while ago holds under the rules as they are now. */
  async stillHolds({ policy, used }: Permission, call: ToolCall): Promise<boolean> {
    const { ask } = await this.assess(call, policy);
    return !ask || (used !== undefined && wasGivenBy(used, call.caller, ask.approvers));
  }

  /** The stored approvers may be a moment behind a change, so those that hold now are shown. */
  private shown({ caller }: ToolCall, approval: McpApproval, { approvers }: RequestTerms) {
    return this.readers.shownTo(caller, { ...approval, approvers });
  }

  /** Throws if a rule or the policy denies the call. */
  private async assess(call: ToolCall, policy?: PolicyVerdict): Promise<Assessment> {
    const { caller, tool, args } = call;
    const book = await this.rules.of(caller.tenantId);
    const ruled = { subject: subjectOf(tool), userId: caller.userId, args };
    const ruling = book.judge(ruled);
    const effect = effectOn(tool, ruling, policy?.effect);
    if (ruling?.effect === 'deny') throw deniedByRule(ruling.rule);
    if (effect === 'deny') {
      const message = `This application's policy denies this call.${reasonGiven(policy?.reason)}`;
      throw new McpCatalogError('call_denied', message);
    }
    const isByPolicy = policy?.effect === 'ask';
    const terms = (overridesAllow: boolean) => ({
      overridesAllow,
      approvers: requiredApprovers(tool, book.approversOf(ruled), overridesAllow),
      askReason: isByPolicy ? policy.reason : null,
    });
    if (effect === 'ask') return { ask: terms(isByPolicy), isByRule: false };

    // What a person has rejected never runs unasked, even if the tool has changed since.
    const related = await this.open.relatedTo(call);
    return {
      ask: related.some((approval) => approval.rejectsTheseArguments) ? terms(true) : undefined,
      isByRule: tool.requiresApproval && ruling?.effect === 'allow',
      own: related.find((approval) => approval.isForThisCall),
    };
  }
}

function rejection({
  reason,
  expiresAt,
}: Pick<McpApproval, 'reason' | 'expiresAt'>): McpCatalogError {
  return new McpCatalogError(
    'approval_rejected',
    `A person rejected this call, and the same one is refused until ${expiresAt}.${reasonGiven(reason)}`,
  );
}
