import type { McpServerUsage } from '../../../../calls/log/usage/usage';
import { type Parameters, queryString } from '../api/client';
import { Card } from '../ui/card';
import { formatCount, formatDuration, formatShare } from '../ui/format';
import { type Column, LongTable } from '../ui/table';
import { nameOf } from './call-looks';

const ROWS_AT_A_TIME = 10;

type Row = McpServerUsage & { tool?: string };

interface UsageTableProps {
  by: 'server' | 'tool';
  /** Busiest first. */
  rows: Row[];
  filters: Parameters;
}

export const callsHref = (filters: Parameters) => `#/activity/calls${queryString(filters)}`;

const width = (share: number) => ({ width: `${share * 100}%` });

/** Each name links to its calls, and each count of errors to the failed ones. */
export function UsageTable({ by, rows, filters }: UsageTableProps) {
  const mostCalls = rows[0]?.calls ?? 1;
  const hrefOf = (row: Row, error?: true) =>
    row[by] ? callsHref({ ...filters, server: row.server, tool: row.tool, error }) : undefined;
  const titleOf = ({ server, tool }: Row) =>
    tool === undefined ? (server ?? 'No server') : nameOf({ tool });
  const columns: Column<Row>[] = [
    {
      title: by === 'server' ? 'Server' : 'Tool, resource or prompt',
      kind: 'main',
      cell: (row) => (
        <>
          <a class="name" href={hrefOf(row)}>
            {titleOf(row)}
          </a>
          <div class="meter" style={width(row.calls / mostCalls)}>
            <i style={width(row.errors / row.calls)} />
          </div>
        </>
      ),
    },
    { title: 'Calls', kind: 'number', cell: ({ calls }) => formatCount(calls) },
    {
      title: 'Errors',
      kind: 'number',
      cell: (row) => {
        const href = row.errors > 0 && hrefOf(row, true);
        const count = formatCount(row.errors);
        return href ? (
          <a href={href} aria-label={`${count} failed of ${titleOf(row)}`}>
            {count}
          </a>
        ) : (
          count
        );
      },
    },
    {
      title: 'Error rate',
      kind: 'number',
      cell: ({ calls, errors }) => formatShare(errors / calls),
    },
    { title: 'Mean latency', kind: 'number', cell: ({ meanMs }) => formatDuration(meanMs) },
  ];
  return (
    <Card title={`By ${by}`} flush>
      <LongTable
        columns={columns}
        rows={rows}
        keyOf={({ server, tool }) => `${server}/${tool}`}
        size={ROWS_AT_A_TIME}
      />
    </Card>
  );
}
