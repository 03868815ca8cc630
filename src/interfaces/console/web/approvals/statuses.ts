import type { McpApproval } from '../../../../calls/approvals/approval';
import type { Looks } from '../ui/badge';

export const STATUSES: Looks<McpApproval['status']> = {
  pending: ['Waiting', 'info'],
  approved: ['Approved', 'success'],
  used: ['Approved and run', 'success'],
  rejected: ['Rejected', 'danger'],
  expired: ['Expired', 'neutral'],
  withdrawn: ['Withdrawn', 'neutral'],
};
