import type { McpQuotaUse } from '../../../../calls/quotas/mcp-quotas.service';
import { useApi } from '../api/queries';
import { Badge } from '../ui/badge';
import { formatCount, plural } from '../ui/format';
import { type Column, Table } from '../ui/table';
import { RelativeTime, Timestamp } from '../ui/time';

/** No event says that a period has ended, or that the host has changed a plan. */
const REFETCH_INTERVAL = 30_000;

/** The tenant's quotas, with this user's use of those for each user. Default the caller's. */
export const useQuotas = (userId?: string) =>
  useApi<McpQuotaUse[]>('quotas', { query: { userId }, refetchInterval: REFETCH_INTERVAL });

const columnsFor = (user: string): Column<McpQuotaUse>[] => [
  {
    title: 'Quota',
    kind: 'main',
    cell: ({ calls, per, scope, server, used }) => (
      <>
        <p class="name">
          {plural(calls, 'call')} a {per}
          {server && ` to ${server}`}
        </p>
        <p class="muted small">
          {scope === 'tenant' ? 'For all users together' : `For each user. Shown for ${user}`}
        </p>
        <div class="meter-track">
          <div class="meter" style={{ width: `${used < calls ? (used / calls) * 100 : 100}%` }} />
        </div>
      </>
    ),
  },
  { title: 'Used', kind: 'number', cell: ({ used }) => formatCount(used) },
  {
    title: 'Left',
    kind: 'number',
    cell: ({ remaining }) =>
      remaining > 0 ? formatCount(remaining) : <Badge tone="danger">None left</Badge>,
  },
  {
    title: 'Resets',
    cell: ({ resetsAt }) => (
      <>
        <RelativeTime at={resetsAt} />
        <p class="muted small">
          <Timestamp at={resetsAt} />
        </p>
      </>
    ),
  },
];

export function QuotaTable({ quotas, user = 'you' }: { quotas: McpQuotaUse[]; user?: string }) {
  return (
    <Table columns={columnsFor(user)} rows={quotas} keyOf={(it) => String(quotas.indexOf(it))} />
  );
}
