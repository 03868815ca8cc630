import { Injectable } from '@nestjs/common';
import AsyncLock from 'async-lock';
import type { McpPage } from '../../core/database/history';
import { MemoryBudget } from '../../core/memory/memory-budget';
import { parsedSize } from '../../core/memory/parsed-size';
import type { McpApproval, McpApprovalList } from './approval';
import { Approval } from './approval.entity';
import { presentApproval } from './present-approval';

/** A list ends early once its approvals would take this much of the heap. The first is always shown. */
const MAX_LIST_SIZE = 64 * 2 ** 20;

/**
 * Turns stored approvals into what the API shows. Their arguments may be large, so each tenant
 * does this for one request at a time, in turn with other heavy work.
 */
@Injectable()
export class ApprovalLoader {
  private readonly locks = new AsyncLock({ maxPending: Infinity });

  constructor(private readonly memory: MemoryBudget) {}

  /** `read` returns one stored approval. */
  async one(tenantId: string, read: () => Promise<Approval>): Promise<McpApproval> {
    const [approval] = await this.list(tenantId, async () => ({
      items: [await read()],
      nextCursor: null,
    }));
    return approval as McpApproval;
  }

  list(tenantId: string, read: () => Promise<McpPage<Approval>>): Promise<McpApprovalList> {
    return this.locks.acquire(tenantId, async () => {
      const { items, nextCursor } = await read();
      const shown: Approval[] = [];
      let size = 0;
      for (const row of items) {
        const own =
          parsedSize(row.arguments) + parsedSize(row.toolChanges) + parsedSize(row.meta ?? '');
        if (shown.length > 0 && size + own > MAX_LIST_SIZE) break;
        shown.push(row);
        size += own;
      }
      await this.memory.turn(tenantId, size);
      const value = shown.length < items.length ? shown.at(-1)?.id : nextCursor;
      const approvals = shown.map((row) => presentApproval(row));
      return Object.defineProperty(approvals, 'nextCursor', { value }) as McpApprovalList;
    });
  }
}
