import { ScrollText } from 'lucide-preact';
import type { McpAuditEntry } from '../../../../core/audit/audit.repository';
import { Badge } from '../ui/badge';
import { Disclosure } from '../ui/disclosure';
import { Empty } from '../ui/empty';
import { UserName } from '../ui/exact-text';
import type { Column } from '../ui/table';
import { Timestamp } from '../ui/time';
import { ACTIONS, summaryOf } from './audit-actions';
import { AuditDetails } from './audit-details';
import { FilteredHistory, type NameFilter } from './filtered-history';

const COLUMNS: Column<McpAuditEntry>[] = [
  { title: 'Time', cell: ({ at }) => <Timestamp at={at} /> },
  { title: 'What happened', kind: 'main', cell: (entry) => <Summary entry={entry} /> },
  {
    title: 'By',
    cell: ({ userId }) =>
      userId ? <UserName id={userId} /> : <span class="muted">The catalog</span>,
  },
  { title: 'Action', cell: ({ action }) => <Badge>{action}</Badge> },
];

const NAMES: NameFilter<McpAuditEntry>[] = [
  {
    parameter: 'action',
    label: 'Action',
    nameOf: ({ action }) => action,
    known: [...ACTIONS.keys()],
  },
  { parameter: 'target', label: 'Target', nameOf: ({ target }) => target },
  { parameter: 'userId', label: 'User', nameOf: ({ userId }) => userId },
];

function Summary({ entry }: { entry: McpAuditEntry }) {
  const { action, details } = entry;
  const isAllSaid = action.startsWith('credentials.') || Object.keys(details).length === 0;
  if (isAllSaid) return <>{summaryOf(entry)}</>;
  return (
    <Disclosure label={summaryOf(entry)}>
      <AuditDetails details={details} />
    </Disclosure>
  );
}

export function AuditTrail() {
  const none = (
    <Empty icon={ScrollText} title="Nothing has changed yet">
      Changes to servers, tools, rules and approvals are listed here.
    </Empty>
  );
  return <FilteredHistory route="audit" names={NAMES} columns={COLUMNS} none={none} />;
}
