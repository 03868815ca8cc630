import { History } from 'lucide-preact';
import type { McpApproval } from '../../../../calls/approvals/approval';
import { useHistory } from '../api/queries';
import { useFilters } from '../shell/router';
import { StateBadge, optionsOf } from '../ui/badge';
import { Disclosure } from '../ui/disclosure';
import { Empty, NoMatch } from '../ui/empty';
import { JsonBlock, UserName } from '../ui/exact-text';
import { FilterSelect } from '../ui/filters';
import { HistoryTable } from '../ui/history-table';
import type { Column } from '../ui/table';
import { Timestamp } from '../ui/time';
import { STATUSES } from './statuses';
import { WithdrawButton } from './withdraw-button';

const COLUMNS: Column<McpApproval>[] = [
  { title: 'Asked', cell: ({ createdAt }) => <Timestamp at={createdAt} /> },
  {
    title: 'Call',
    kind: 'main',
    cell: (approval) => (
      <>
        <Disclosure label={approval.tool}>
          {approval.askReason && <p class="muted small">Why it asked: {approval.askReason}</p>}
          <JsonBlock value={approval.arguments} exact />
          {approval._meta && <JsonBlock value={{ _meta: approval._meta }} exact />}
        </Disclosure>
        <p class="muted small">{approval.reason}</p>
      </>
    ),
  },
  { title: 'User', cell: ({ userId }) => <UserName id={userId} /> },
  { title: 'Status', cell: ({ status }) => <StateBadge look={STATUSES[status]} /> },
  { title: 'Decided by', cell: ({ decidedBy }) => decidedBy && <UserName id={decidedBy} /> },
  { title: 'Actions', kind: 'actions', cell: (approval) => <WithdrawButton approval={approval} /> },
];

export function ApprovalHistory() {
  const { filters, bind } = useFilters();
  const approvals = useHistory<McpApproval>('approvals', { status: filters.status ?? 'all' });
  const none = <Empty icon={History} title="No call has needed approval yet" />;
  return (
    <>
      <div class="filters">
        <FilterSelect
          label="Status"
          options={{ '': 'Any status', ...optionsOf(STATUSES) }}
          {...bind('status')}
        />
      </div>
      <HistoryTable
        history={approvals}
        columns={COLUMNS}
        empty={filters.status ? <NoMatch /> : none}
      />
    </>
  );
}
