import { ListChecks } from 'lucide-preact';
import type { McpCallRecord } from '../../../../calls/log/call-record';
import { queryString } from '../api/client';
import { useServerOptions } from '../servers/server-state';
import { useFilters } from '../shell/router';
import { useToolNames } from '../toolsets/pattern-matches';
import { StateBadge, optionsOf } from '../ui/badge';
import { Empty } from '../ui/empty';
import { UserName } from '../ui/exact-text';
import { FilterSelect } from '../ui/filters';
import { formatBytes, formatDuration } from '../ui/format';
import type { Column } from '../ui/table';
import { Timestamp } from '../ui/time';
import { KINDS, OUTCOMES, nameOf } from './call-looks';
import { FilteredHistory, type NameFilter } from './filtered-history';

/** Choices of outcome that are flags in the API. */
const GROUPS = { anyFailure: 'Any failure', anyError: 'Any error, as Usage counts' };

const namesWith = (tools?: string[]): NameFilter<McpCallRecord>[] => [
  { parameter: 'tool', label: 'Name or URI', nameOf: ({ tool }) => tool, known: tools },
  { parameter: 'userId', label: 'User', nameOf: ({ userId }) => userId },
  { parameter: 'agentId', label: 'Agent', nameOf: ({ context }) => context.agentId },
  { parameter: 'runId', label: 'Run', nameOf: ({ context }) => context.runId },
  { parameter: 'toolCallId', label: 'Tool call ID', nameOf: ({ context }) => context.toolCallId },
];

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
  const { server, outcome, failed, error, kind } = filters;
  const group = (error === 'true' && 'anyError') || (failed === 'true' && 'anyFailure') || '';
  const chooseOutcome = (chosen: string) =>
    setFilters({
      failed: chosen === 'anyFailure' ? 'true' : '',
      error: chosen === 'anyError' ? 'true' : '',
      outcome: chosen in GROUPS ? '' : chosen,
    });
  const none = (
    <Empty icon={ListChecks} title="No calls yet">
      Every tool call, resource read and prompt is listed here.
    </Empty>
  );
  return (
    <FilteredHistory
      route="calls"
      names={namesWith(useToolNames())}
      query={{ server, outcome, failed, error, kind }}
      columns={columnsFor(queryString(filters))}
      none={none}
    >
      <FilterSelect label="Server" options={useServerOptions()} {...bind('server')} />
      <FilterSelect label="Kind" options={{ '': 'All kinds', ...KINDS }} {...bind('kind')} />
      <FilterSelect
        label="Outcome"
        options={{ '': 'All outcomes', ...GROUPS, ...optionsOf(OUTCOMES) }}
        value={outcome ?? group}
        onChange={chooseOutcome}
      />
    </FilteredHistory>
  );
}
