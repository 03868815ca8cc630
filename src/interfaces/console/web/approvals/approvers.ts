import type { McpApproval } from '../../../../calls/approvals/approval';
import type { McpCaller } from '../../../../core/common/caller';
import type { McpApprovers } from '../../../../core/tenancy/approvers';
import { refusal } from '../api/client';
import { idsIn } from '../servers/access';

export const APPROVER_CHOICES = {
  Operator: 'Any operator',
  Requester: 'The user who asked, or an operator',
  Other: 'An operator who did not ask',
  groups: 'A member of certain groups',
};

export type ApproversValues = ReturnType<typeof approversValuesOf>;

const groupsOf = (approvers?: McpApprovers) =>
  typeof approvers === 'object' ? approvers.groups : [];

export function approversValuesOf(approvers: McpApprovers = 'Operator') {
  const who: keyof typeof APPROVER_CHOICES = typeof approvers === 'string' ? approvers : 'groups';
  return { who, groups: groupsOf(approvers).join('\n') };
}

/** Throws, as the API would, if groups are chosen and none is named. */
export function approversOf({ who, groups }: ApproversValues, stored?: McpApprovers): McpApprovers {
  if (who !== 'groups') return who;
  const names = idsIn(groups, groupsOf(stored));
  if (names.length > 0) return { groups: names };
  throw refusal([{ field: 'approvers', message: 'name at least one group' }]);
}

/** Such as "Any operator who is also a member of finance". */
export function describeApprovers(approvers: McpApprovers[]): string {
  const parts = approvers.map((needed) =>
    typeof needed === 'string'
      ? APPROVER_CHOICES[needed]
      : `a member of ${needed.groups.join(' or ')}`,
  );
  return parts.join(', who is also ').replace(/^a/, 'A');
}

/** For a pending approval whose `mayDecide` is false. */
export function whyNotApprover(caller: McpCaller, { userId, approvers }: McpApproval): string {
  if (caller.toolset !== undefined) return 'your sign-in is confined to a toolset';
  if (caller.userId === userId && approvers.includes('Other')) return 'you asked for it';
  const isMember = (group: string) => caller.groups?.includes(group);
  const missing = approvers.map(groupsOf).find((it) => it.length > 0 && !it.some(isMember));
  return missing ? `you are not in ${missing.join(' or ')}` : 'you are not an operator';
}
