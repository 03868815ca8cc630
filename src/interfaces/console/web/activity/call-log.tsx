import { ListChecks } from 'lucide-preact';
import type { McpCallRecord } from '../../../../calls/log/call-record';
import type { McpCallOutcome } from '../../../../core/common/mcp-types';
import { useServerOptions } from '../servers/server-state';
import { useFilters } from '../shell/router';
import { type Looks, StateBadge, optionsOf } from '../ui/badge';
import { Empty } from '../ui/empty';
import { FilterSelect, SearchBox } from '../ui/filters';
import { formatBytes, formatDuration } from '../ui/format';
import type { Column } from '../ui/table';
import { Timestamp } from '../ui/time';
import { FilteredHistory } from './filtered-history';

const OUTCOMES: Looks<McpCallOutcome> = {
  running: ['Running', 'neutral'],
  ok: ['OK', 'success'],
  tool_error: ['Tool error', 'warning'],
  failed: ['Failed', 'danger'],
  timeout: ['Timed out', 'danger'],
  cancelled: ['Cancelled', 'neutral'],
  refused: ['Refused', 'warning'],
  denied: ['Denied', 'neutral'],
  withheld: ['Result withheld', 'warning'],
  unknown: ['Unknown', 'warning'],
};

const COLUMNS: Column<McpCallRecord>[] = [
  { title: 'Time', cell: ({ startedAt }) => <Timestamp at={startedAt} /> },
  {
    title: 'Tool',
    kind: 'main',
    cell: ({ tool, approvalId, errorCode, warning }) => (
      <>
        <a class="name" href={`#/tools/${tool}`}>
          {tool}
        </a>
        <p class="muted small">
          {[approvalId && 'With approval', errorCode, warning].filter(Boolean).join(' · ')}
        </p>
      </>
    ),
  },
  { title: 'User', cell: ({ userId }) => <span title={userId}>{userId}</span> },
  { title: 'Outcome', cell: ({ outcome }) => <StateBadge look={OUTCOMES[outcome]} /> },
  { title: 'Took', kind: 'number', cell: ({ durationMs }) => formatDuration(durationMs) },
  { title: 'Sent', kind: 'number', cell: ({ requestBytes }) => formatBytes(requestBytes) },
  { title: 'Received', kind: 'number', cell: ({ responseBytes }) => formatBytes(responseBytes) },
];

export function CallLog() {
  const { filters, bind } = useFilters();
  const { tool, userId, server, outcome } = filters;
  const query = { tool, userId, server, outcome };
  const none = (
    <Empty icon={ListChecks} title="No calls yet">
      Every call is listed here, without its arguments or its result.
    </Empty>
  );
  return (
    <FilteredHistory route="calls" query={query} columns={COLUMNS} none={none}>
      <SearchBox label="Exact tool name" {...bind('tool')} />
      <SearchBox label="Exact user" {...bind('userId')} />
      <FilterSelect label="Server" options={useServerOptions()} {...bind('server')} />
      <FilterSelect
        label="Outcome"
        options={{ '': 'All outcomes', ...optionsOf(OUTCOMES) }}
        {...bind('outcome')}
      />
    </FilteredHistory>
  );
}
