import { Inbox as InboxIcon } from 'lucide-preact';
import type { McpApproval } from '../../../../calls/approvals/approval';
import { useList } from '../api/queries';
import { useCaller, useCan } from '../shell/caller';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Empty } from '../ui/empty';
import { Loaded } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { useParts } from '../ui/table';
import { ApprovalCard } from './approval-card';
import { useSteadyCards } from './steady-cards';

const MAX_LOADED = 200;
const CARDS_AT_A_TIME = 20;

export function usePendingApprovals() {
  const isConfined = useCaller().toolset !== undefined;
  return useList<McpApproval>('approvals', {
    query: { limit: MAX_LOADED },
    enabled: useCan()('agent') && !isConfined,
  });
}

/** All that comes and goes is below the cards, where it cannot push a button under a pointer. */
export function Inbox() {
  const { data, error, refetch } = usePendingApprovals();
  const isOperator = useCan()('operator');
  const { cards, clearClosed } = useSteadyCards(data?.items ?? []);
  const { shown, more } = useParts(cards, CARDS_AT_A_TIME);
  return (
    <>
      {cards.length > 0 && (
        <div class="row end">
          <Button disabled={!cards.some(({ isClosed }) => isClosed)} onClick={clearClosed}>
            Clear closed requests
          </Button>
        </div>
      )}
      {shown.map(({ key, ...card }) => (
        <ApprovalCard key={key} {...card} />
      ))}
      {more}
      <Loaded query={{ data, error, refetch }}>
        {({ items: { length }, hasMore }) => (
          <>
            {hasMore && (
              <Notice tone="neutral">
                The newest {length} are loaded. Older ones follow as you decide them.
              </Notice>
            )}
            {length === 0 && (
              <Card flush>
                <Empty icon={InboxIcon} title="Nothing is waiting">
                  {isOperator
                    ? 'A call that needs approval appears here the moment an agent asks.'
                    : 'Your calls that need approval appear here, with those that you may decide.'}
                </Empty>
              </Card>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
