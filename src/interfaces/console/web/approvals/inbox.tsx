import { Inbox as InboxIcon } from 'lucide-preact';
import { useState } from 'preact/hooks';
import type { McpApproval } from '../../../../calls/approvals/approval';
import { useList } from '../api/queries';
import { useCaller, useCan } from '../shell/caller';
import { useFilters } from '../shell/router';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Empty, NoMatch } from '../ui/empty';
import { SearchBox } from '../ui/filters';
import { formatCount, matches } from '../ui/format';
import { Loaded } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { useParts } from '../ui/table';
import { ApprovalCard, cardIdOf } from './approval-card';
import { BulkDecision } from './bulk-decision';
import { InboxShortcuts } from './inbox-shortcuts';
import { useSteadyCards } from './steady-cards';

const CARDS_AT_A_TIME = 20;

/** One page, which holds as many as a tenant may have pending by default. */
export function usePendingApprovals() {
  const isConfined = useCaller().toolset !== undefined;
  return useList<McpApproval>('approvals', { enabled: useCan()('agent') && !isConfined });
}

const isFound = (search: string, { tool, userId, context, arguments: args }: McpApproval) =>
  matches(search, tool, userId, context.agentId, context.runId, JSON.stringify(args));

/** Notices that appear and disappear are below the cards, so that they cannot move a button under the pointer. */
export function Inbox() {
  const { data, error, refetch } = usePendingApprovals();
  const isOperator = useCan()('operator');
  const search = useFilters().bind('q');
  const [ticked, setTicked] = useState<number[]>([]);
  const { cards, clearClosed } = useSteadyCards(data?.items.toReversed() ?? [], cardIdOf);
  const found = cards.filter(({ item }) => !search.value || isFound(search.value, item));
  const { shown, more } = useParts(found, CARDS_AT_A_TIME);
  const decidable = shown.filter(({ item, isClosed }) => item.mayDecide && !isClosed);
  const selected = decidable.filter(({ key }) => ticked.includes(key)).map(({ item }) => item);
  const decidesAny = isOperator || cards.some(({ item }) => item.mayDecide);
  const tick = (key: number, isOn: boolean) =>
    setTicked((keys) => (isOn ? [...keys, key] : keys.filter((other) => other !== key)));
  return (
    <>
      {cards.length > 0 && (
        <div class="stack tight">
          <div class="filters">
            <SearchBox label="Filter requests" {...search} />
            <Button disabled={!cards.some(({ isClosed }) => isClosed)} onClick={clearClosed}>
              Clear closed requests
            </Button>
          </div>
          {decidesAny && (
            <div class="row">
              <label class="check">
                <input
                  type="checkbox"
                  checked={selected.length > 0 && selected.length === decidable.length}
                  onChange={({ currentTarget }) =>
                    setTicked(currentTarget.checked ? decidable.map(({ key }) => key) : [])
                  }
                />
                All
              </label>
              <BulkDecision selected={selected} approved={false} />
              <BulkDecision selected={selected} approved />
              <InboxShortcuts />
            </div>
          )}
        </div>
      )}
      {shown.map(({ key, item, isClosed }) => (
        <ApprovalCard
          key={key}
          approval={item}
          isClosed={isClosed}
          selection={{ value: ticked.includes(key), onChange: (isOn) => tick(key, isOn) }}
        />
      ))}
      {more}
      <Loaded query={{ data, error, refetch }}>
        {({ items: { length }, hasMore }) => (
          <>
            {length > 0 && found.length === 0 && (
              <Card flush>
                <NoMatch />
              </Card>
            )}
            {hasMore && (
              <Notice tone="neutral">
                Only the newest {formatCount(length)} are loaded and filtered. Older ones follow as
                you decide them.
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
