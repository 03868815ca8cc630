import { ListChecks } from 'lucide-preact';
import type { McpCallRecord } from '../../../../calls/log/call-record';
import { queryString } from '../api/client';
import { useServerOptions } from '../servers/server-state';
import { useFilters } from '../shell/router';
import { StateBadge, optionsOf } from '../ui/badge';
import { Empty } from '../ui/empty';
import { UserName } from '../ui/exact-text';
import { FilterSelect, SearchBox } from '../ui/filters';
import { formatBytes, formatDuration } from '../ui/format';
import type { Column } from '../ui/table';
import { Timestamp } from '../ui/time';
import { KINDS, OUTCOMES, nameOf } from './call-looks';
import { FilteredHistory } from './filtered-history';

const ANY_FAILURE = 'any-failure';

/** `search` is the list's filters, which a call's page keeps for the way back. */
const columnsFor = (search: string): Column<McpCallRecord>[] => [
  { title: 'Time', cell: ({ startedAt }) => <Timestamp at={startedAt} /> },
  {
    title: 'Call',
    kind: 'main',
    cell: (call) => (
      <>
        <a class="name" href={`#/activity/calls/${call.id}${search}`}>
          {nameOf(call)}
        </a>
        <p class="muted small clamp">{notesOn(call)}</p>
      </>
    ),
  },
  { title: 'User', cell: ({ userId }) => <UserName id={userId} /> },
  { title: 'Outcome', cell: ({ outcome }) => <StateBadge look={OUTCOMES[outcome]} /> },
  { title: 'Took', kind: 'number', cell: ({ durationMs }) => formatDuration(durationMs) },
  { title: 'Request', kind: 'number', cell: ({ requestBytes }) => formatBytes(requestBytes) },
  { title: 'Response', kind: 'number', cell: ({ responseBytes }) => formatBytes(responseBytes) },
];

function notesOn({ kind, approvalId, errorCode, errorMessage, warning }: McpCallRecord): string {
  const notes = [
    kind !== 'tool' && KINDS[kind],
    approvalId && 'With approval',
    errorMessage ?? errorCode,
    warning,
  ];
  return notes.filter(Boolean).join(' · ');
}

export function CallLog() {
  const { filters, setFilters, bind } = useFilters();
  const { tool, userId, server, outcome, failed, kind, agentId, runId, toolCallId } = filters;
  const query = { tool, userId, server, outcome, failed, kind, agentId, runId, toolCallId };
  const chooseOutcome = (chosen: string) =>
    setFilters(
      chosen === ANY_FAILURE ? { failed: 'true', outcome: '' } : { failed: '', outcome: chosen },
    );
  const none = (
    <Empty icon={ListChecks} title="No calls yet">
      Every tool call, resource read and prompt is listed here.
    </Empty>
  );
  return (
    <FilteredHistory
      route="calls"
      query={query}
      columns={columnsFor(queryString(filters))}
      none={none}
    >
      <SearchBox label="Exact name or URI" {...bind('tool')} />
      <SearchBox label="Exact user" {...bind('userId')} />
      <SearchBox label="Exact agent" {...bind('agentId')} />
      <SearchBox label="Exact run" {...bind('runId')} />
      <SearchBox label="Exact tool call ID" {...bind('toolCallId')} />
      <FilterSelect label="Server" options={useServerOptions()} {...bind('server')} />
      <FilterSelect label="Kind" options={{ '': 'All kinds', ...KINDS }} {...bind('kind')} />
      <FilterSelect
        label="Outcome"
        options={{ '': 'All outcomes', [ANY_FAILURE]: 'Any failure', ...optionsOf(OUTCOMES) }}
        value={outcome ?? (failed === 'true' ? ANY_FAILURE : '')}
        onChange={chooseOutcome}
      />
    </FilteredHistory>
  );
}
