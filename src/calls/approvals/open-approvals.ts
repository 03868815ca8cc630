import { Injectable } from '@nestjs/common';
import { EventBus } from '../../core/events/event-bus';
import { TenantCache } from '../../core/events/tenant-cache';
import { ApprovalListsRepository, type RelatedApproval } from './approval-lists.repository';
import { type ToolCall, exactCall } from './exact-call';

const NONE: readonly RelatedApproval[] = [];

/**
 * Finds the open approvals that bear on a call which needs none. It knows from memory which users
 * and tools have any, so that an ordinary call makes no query.
 */
@Injectable()
export class OpenApprovals {
  private readonly tenants: TenantCache<Set<string>>;

  constructor(
    private readonly repository: ApprovalListsRepository,
    events: EventBus,
  ) {
    this.tenants = new TenantCache(
      events,
      ['approval.requested', 'approval.restored'],
      async (tenantId) => {
        const open = await repository.findOpenTools(tenantId);
        return new Set(open.map(({ userId, tool }) => keyOf(userId, tool)));
      },
    );
  }

  async relatedTo(call: ToolCall) {
    const { caller, tool } = call;
    const open = await this.tenants.get(caller.tenantId);
    if (open.size === 0 || !open.has(keyOf(caller.userId, tool.name))) return NONE;
    const related = await this.repository.findRelated(exactCall(call));
    if (related.length === 0) open.delete(keyOf(caller.userId, tool.name));
    return related;
  }
}

/** A tool's name has no space, so no two pairs get the same key. */
function keyOf(userId: string, tool: string): string {
  return `${tool} ${userId}`;
}
