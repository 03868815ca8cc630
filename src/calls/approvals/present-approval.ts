import type { JsonObject } from '../../core/common/json/json';
import { leaseOf } from '../../core/memory/counted-arguments';
import type { McpApproval } from './approval';
import { Approval, MAX_DESCRIPTION_LENGTH } from './approval.entity';

/**
 * A stored approval as the API shows it. If the call's own `args` came in a request, they are used
 * in place of a second copy. A host's code always gets a copy, which it is free to change.
 * `ApprovalReaders` fills in `mayDecide` and `url`.
 */
export function presentApproval(row: Approval, args?: JsonObject): McpApproval {
  const { id, userId, tool, server, toolVersion, reason, decidedBy } = row;

  return {
    id,
    status: statusOf(row),
    userId,
    tool,
    server,
    toolVersion,
    toolDescription: cut(row.toolDescription ?? ''),
    toolChanges: JSON.parse(row.toolChanges) as McpApproval['toolChanges'],
    arguments: args && leaseOf(args) ? args : (JSON.parse(row.arguments) as JsonObject),
    ...(row.meta ? { _meta: JSON.parse(row.meta) as JsonObject } : {}),
    context: row.context,
    approvers: row.approvers,
    mayDecide: false,
    askReason: row.askReason,
    url: null,
    reason,
    decidedBy,
    decidedAt: row.decidedAt?.toISOString() ?? null,
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt.toISOString(),
  };
}

export function statusOf({ status, hasRunOut }: Approval): McpApproval['status'] {
  return hasRunOut && (status === 'pending' || status === 'approved') ? 'expired' : status;
}

function cut(description: string): string {
  const characters = Array.from(description);
  if (characters.length <= MAX_DESCRIPTION_LENGTH) return description;
  return `${characters.slice(0, MAX_DESCRIPTION_LENGTH - 1).join('')}…`;
}
