import { Inbox as InboxIcon } from 'lucide-preact';
import type { McpApproval } from '../../../../calls/approvals/approval';
import { useList } from '../api/queries';
import { useCan } from '../shell/caller';
import { Card } from '../ui/card';
import { Empty } from '../ui/empty';
import { Loaded } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { useParts } from '../ui/table';
import { ApprovalCard } from './approval-card';

const MAX_LOADED = 200;
const CARDS_AT_A_TIME = 20;

export const usePendingApprovals = () =>
  useList<McpApproval>('approvals', {
    query: { limit: MAX_LOADED },
    enabled: useCan()('operator'),
  });

export function Inbox() {
  const pending = usePendingApprovals();
  // Oldest first, so that a new request never slides under a pointer that is about to approve.
  const { shown, more } = useParts(pending.data?.items.toReversed() ?? [], CARDS_AT_A_TIME);
  return (
    <Loaded query={pending}>
      {({ items: { length }, hasMore }) => (
        <>
          {hasMore && (
            <Notice tone="neutral">
              These are the newest {length}. Older ones follow as you decide them.
            </Notice>
          )}
          {shown.map((approval) => (
            <ApprovalCard key={approval.id} approval={approval} />
          ))}
          {more}
          {length === 0 && (
            <Card flush>
              <Empty icon={InboxIcon} title="Nothing is waiting">
                A call that needs approval appears here the moment an agent asks.
              </Empty>
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}
