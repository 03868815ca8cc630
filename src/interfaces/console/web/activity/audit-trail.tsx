import { ScrollText } from 'lucide-preact';
import type { McpAuditEntry } from '../../../../core/audit/audit.repository';
import type { McpToolDifference } from '../../../../remote/catalog/tool-diff';
import { Differences } from '../approvals/differences';
import { withoutEnteredNames } from '../keys/entered-keys';
import { useFilters } from '../shell/router';
import { Badge } from '../ui/badge';
import { Disclosure } from '../ui/disclosure';
import { Empty } from '../ui/empty';
import { JsonBlock, UserName } from '../ui/exact-text';
import { SearchBox } from '../ui/filters';
import { listOf, textOf } from '../ui/json';
import type { Column } from '../ui/table';
import { Timestamp } from '../ui/time';
import { FilteredHistory } from './filtered-history';

const COLUMNS: Column<McpAuditEntry>[] = [
  { title: 'Time', cell: ({ at }) => <Timestamp at={at} /> },
  { title: 'Action', cell: ({ action }) => <Badge>{action}</Badge> },
  { title: 'Target', kind: 'main', cell: (entry) => <Target entry={entry} /> },
  {
    title: 'By',
    cell: ({ userId }) =>
      userId ? <UserName id={userId} /> : <span class="muted">The catalog</span>,
  },
];

/** What each of these actions did to a user's own key. */
const KEY_ACTIONS: Record<string, string> = {
  'credentials.entered': 'entered',
  'credentials.removed': 'removed',
};

function keyChangeOf({ action, target, userId, details }: McpAuditEntry): string {
  const owner = textOf(details.owner);
  const whose = owner === userId ? 'their own key' : `the key of ${owner}`;
  const headers = listOf(details.headers).map(textOf).join(', ');
  return `${userId} ${KEY_ACTIONS[action]} ${whose} for ${target}${headers && ` (${headers})`}`;
}

function Target({ entry }: { entry: McpAuditEntry }) {
  const { action, target, details } = entry;
  if (action in KEY_ACTIONS) return <>{keyChangeOf(entry)}</>;
  const { diff, diffOmitted, ...rest } = details;
  if ('before' in rest && 'after' in rest) {
    rest.after = withoutEnteredNames(rest.after, rest.before);
    rest.before = withoutEnteredNames(rest.before);
  }
  // The target of a tool's change is its server, which would make all such rows look alike.
  const tool = action.startsWith('tool.') && textOf(details.tool);
  return (
    <Disclosure label={tool ? `${target} › ${tool}` : target}>
      <div class="stack tight">
        {diffOmitted === true && <p class="muted small">The difference was too large to keep.</p>}
        <Differences diff={listOf(diff) as McpToolDifference[]} />
        <JsonBlock value={rest} exact />
      </div>
    </Disclosure>
  );
}

export function AuditTrail() {
  const { filters, bind } = useFilters();
  const { action, target, userId } = filters;
  const query = { action: action?.toLowerCase(), target, userId };
  const none = (
    <Empty icon={ScrollText} title="Nothing has changed yet">
      Changes to servers, tools, rules and approvals are listed here.
    </Empty>
  );
  return (
    <FilteredHistory route="audit" query={query} columns={COLUMNS} none={none}>
      <SearchBox label="Exact action" {...bind('action')} />
      <SearchBox label="Exact target" {...bind('target')} />
      <SearchBox label="Exact user" {...bind('userId')} />
    </FilteredHistory>
  );
}
