import type { JsonObject } from '../../core/common/json/json';
import type { McpApproval } from './approval';
import { Approval } from './approval.entity';

/** A stored approval as the API shows it. */
export function presentApproval(row: Approval): McpApproval {
  const { id, userId, tool, server, toolVersion, reason, decidedBy } = row;
  const hasExpired = row.hasRunOut && (row.status === 'pending' || row.status === 'approved');
  return {
    id,
    status: hasExpired ? 'expired' : row.status,
    userId,
    tool,
    server,
    toolVersion,
    toolChanges: JSON.parse(row.toolChanges) as McpApproval['toolChanges'],
    arguments: JSON.parse(row.arguments) as JsonObject,
    reason,
    decidedBy,
    decidedAt: row.decidedAt?.toISOString() ?? null,
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt.toISOString(),
  };
}
