import type { McpApproval } from '../../calls/approvals/approval';
import type { McpCallRecord } from '../../calls/log/call-record';
import type { McpAuditEntry } from '../../core/audit/audit.repository';

export const APPROVAL_TYPES = [
  'approval.requested',
  'approval.approved',
  'approval.rejected',
  'approval.used',
  'approval.restored',
  'approval.expired',
  'approval.withdrawn',
] as const;

export interface McpFeedItemBase {
  /** The same whenever and however the item is read. It is also a delivery's `webhook-id`. */
  id: string;
  tenantId: string;
  /** When it was stored. */
  timestamp: string;
  /** Set if the record's large fields are left out, since they pass 256 KiB. */
  truncated?: true;
}

export interface McpCallFeedItem extends McpFeedItemBase {
  type: 'call.finished';
  /** Null if retention has deleted the call. */
  data: McpCallRecord | null;
}

/** An approval with the `status` that one change gave it. It lacks `arguments` and `toolChanges` if its item is `truncated`. */
export interface McpFeedApproval
  extends
    Omit<McpApproval, 'arguments' | 'toolChanges' | 'toolDescription' | 'mayDecide'>,
    Partial<Pick<McpApproval, 'arguments' | 'toolChanges'>> {}

export interface McpApprovalFeedItem extends McpFeedItemBase {
  type: (typeof APPROVAL_TYPES)[number];
  /** Null if retention has deleted the approval. */
  data: McpFeedApproval | null;
}

export interface McpAuditFeedItem extends McpFeedItemBase {
  /** `audit.` and the entry's action, such as `audit.server.created`. */
  type: `audit.${string}`;
  /** Null if retention has deleted the entry. Its `details` are empty if the item is `truncated`. */
  data: McpAuditEntry | null;
}

/** One thing that happened. It is also the body of a webhook's delivery. */
export type McpFeedItem = McpCallFeedItem | McpApprovalFeedItem | McpAuditFeedItem;

/** Oldest first. */
export interface McpFeedPage {
  /** Empty once the reader has caught up. */
  items: McpFeedItem[];
  /** Pass it as `after`, now or later. It is never null. */
  nextCursor: string;
}
