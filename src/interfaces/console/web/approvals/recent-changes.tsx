import { History } from 'lucide-preact';
import type { McpAuditEntry } from '../../../../core/audit/audit.repository';
import type { McpToolDifference } from '../../../../remote/catalog/tool-diff';
import { useHistory } from '../api/queries';
import { useServers } from '../servers/server-state';
import { Badge, type Looks, StateBadge } from '../ui/badge';
import { Disclosure } from '../ui/disclosure';
import { Empty } from '../ui/empty';
import { HistoryTable } from '../ui/history-table';
import { listOf, textOf } from '../ui/json';
import type { Column } from '../ui/table';
import { Timestamp } from '../ui/time';
import { Differences } from './differences';

const CHANGES: Looks<string> = {
  'tool.added': ['Added', 'info'],
  'tool.changed': ['Changed', 'warning'],
  'tool.removed': ['Removed', 'neutral'],
  'tool.accepted': ['Accepted', 'success'],
};

function Change({ entry: { target, details } }: { entry: McpAuditEntry }) {
  return (
    <Disclosure label={`${target} › ${textOf(details.tool) ?? 'its instructions'}`}>
      <div class="stack tight">
        {details.diffOmitted === true && (
          <p class="muted small">The difference was too large to keep.</p>
        )}
        <Differences diff={listOf(details.diff) as McpToolDifference[]} />
      </div>
    </Disclosure>
  );
}

/** What every server did to its tools. Where they are not pinned, nothing else shows it. */
export function RecentChanges() {
  const history = useHistory<McpAuditEntry>('audit', { action: 'tool.*' });
  const servers = useServers().data;
  const isUnpinned = (name: string) => servers?.some((it) => it.name === name && !it.pinTools);
  const columns: Column<McpAuditEntry>[] = [
    { title: 'Time', cell: ({ at }) => <Timestamp at={at} /> },
    { title: 'Tool', kind: 'main', cell: (entry) => <Change entry={entry} /> },
    {
      title: 'Change',
      cell: ({ action }) => (
        <StateBadge look={CHANGES[action.replace('.instructions', '')] ?? [action, 'neutral']} />
      ),
    },
    { title: 'Server', cell: ({ target }) => isUnpinned(target) && <Badge>Not pinned</Badge> },
  ];
  return (
    <>
      <div>
        <h2>Recent changes</h2>
        <p class="muted small">On a server that is not pinned, a change reaches agents at once.</p>
      </div>
      <HistoryTable
        history={history}
        columns={columns}
        empty={<Empty icon={History} title="No server has changed a tool yet" />}
      />
    </>
  );
}
