import type { McpCaller } from '../../core/common/caller';
import { type McpApprovers, combineApprovers, isApprover } from '../../core/tenancy/approvers';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';
import { isOfPersonalServer } from '../rules/rule-subject';

/**
 * Who may decide a call. `ofRules` is what the rules demand. `overridesAllow` says that the policy
 * or an earlier rejection asks for the approval.
 */
export function requiredApprovers(
  tool: CatalogTool,
  ofRules: McpApprovers[],
  overridesAllow: boolean,
): McpApprovers[] {
  const own = tool.source?.server.definition.approvers ?? 'Operator';
  // If only ask rules demand the approval and the server has the default approvers, the rules' alone count.
  const isLeftToRules = own === 'Operator' && !tool.requiresApproval && !overridesAllow;
  const all = isLeftToRules && ofRules.length > 0 ? ofRules : [own, ...ofRules];
  // A personal server's owner sets its approvers, so they could otherwise approve what the policy asks about.
  const needsOperator = overridesAllow && isOfPersonalServer(tool);
  return combineApprovers(needsOperator ? [...all, 'Operator'] : all);
}

/** What is kept of whoever decided, to tell later whether they would still be an approver. */
export type Decider = Pick<McpCaller, 'role' | 'groups'>;

/** Only the groups that mattered are kept, since a user may be in thousands. */
export function deciderOf({ role, groups = [] }: McpCaller, approvers: McpApprovers[]): Decider {
  const named = new Set(approvers.flatMap((it) => (typeof it === 'string' ? [] : it.groups)));
  return { role, groups: groups.filter((group) => named.has(group)) };
}

/** An approval that a call has just used up. */
export interface UsedApproval {
  id: string;
  decidedBy: string;
  decider: Decider | null;
}

/** Whether whoever gave an approval to this requester is among these approvers. */
export function wasGivenBy(
  { decidedBy, decider }: UsedApproval,
  { tenantId, userId }: McpCaller,
  approvers: McpApprovers[],
): boolean {
  const person: McpCaller = { tenantId, userId: decidedBy, role: 'operator', ...decider };
  return isApprover(person, { userId, approvers });
}
