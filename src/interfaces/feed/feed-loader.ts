import { Injectable } from '@nestjs/common';
import { ApprovalReaders } from '../../calls/approvals/approval-readers';
import type { Approval } from '../../calls/approvals/approval.entity';
import { presentApproval } from '../../calls/approvals/present-approval';
import type { ApprovalChange } from './feed-entry.entity';
import type { McpFeedApproval, McpFeedItem } from './feed-item';
import { FeedRecordsRepository, MAX_RECORD_BYTES } from './feed-records.repository';
import type { FeedReference } from './feed.repository';

/** The estimated size of an item without its large fields. */
const ITEM_BYTES = 2048;

/** The first references whose items fit in about `maxBytes`. */
export function fitting<Reference extends FeedReference>(
  references: Reference[],
  maxBytes: number,
): Reference[] {
  let total = 0;
  return references.filter(
    ({ bytes }) => (total += ITEM_BYTES + (bytes > MAX_RECORD_BYTES ? 0 : bytes)) <= maxBytes,
  );
}

/** Turns references into the items that readers and webhooks get. */
@Injectable()
export class FeedLoader {
  constructor(
    private readonly records: FeedRecordsRepository,
    private readonly readers: ApprovalReaders,
  ) {}

  /** One item for each reference, in the same order. */
  async load(references: FeedReference[]): Promise<McpFeedItem[]> {
    const ofKind = (kind: string) => references.filter((one) => kindOf(one) === kind);
    const calls = byId(await this.records.calls(ofKind('call')));
    const entries = byId(await this.records.auditEntries(ofKind('audit')));
    const approvals = byId(await this.records.approvals(ofKind('approval')));

    return references.map((reference) => {
      const { type, tenantId, timestamp, recordId, change, bytes } = reference;
      const kind = kindOf(reference);
      const truncated = bytes > MAX_RECORD_BYTES;
      const data = change
        ? this.asChanged(approvals.get(recordId), change, truncated)
        : (kind === 'call' ? calls : entries).get(recordId);
      const id = `${kind}_${change?.id ?? recordId}`;
      const item = { id, type, tenantId, timestamp, data: data ?? null };
      return (truncated ? { ...item, truncated } : item) as McpFeedItem;
    });
  }

  /** The approval as one change left it. Its row may have changed again since. */
  private asChanged(
    row: Approval | undefined,
    { status, reason }: ApprovalChange,
    isTruncated: boolean,
  ): McpFeedApproval | undefined {
    if (!row) return undefined;
    // An item is the same for every reader: it is what an admin who did not ask would be shown.
    const admin = { tenantId: row.tenantId, userId: '', role: 'admin' } as const;
    const {
      mayDecide: _,
      toolDescription: _description,
      arguments: args,
      toolChanges,
      ...approval
    } = this.readers.shownTo(admin, presentApproval(row));
    return {
      ...approval,
      status,
      reason,
      ...(status === 'pending' && { decidedBy: null, decidedAt: null }),
      ...(!isTruncated && { arguments: args, toolChanges }),
    };
  }
}

function kindOf({ type }: FeedReference): string {
  return type.slice(0, type.indexOf('.'));
}

function byId<Row extends { id: string }>(rows: Row[]): Map<string, Row> {
  return new Map(rows.map((row) => [row.id, row]));
}
