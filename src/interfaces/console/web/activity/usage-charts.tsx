import type { McpServerUsage, McpUsage } from '../../../../calls/log/usage/usage';
import { queryString } from '../api/client';
import { TimeChart } from '../charts/time-chart';
import { Card } from '../ui/card';
import { formatCompact, formatCount, formatDuration, formatShare } from '../ui/format';
import { Stats } from '../ui/stats';
import { type Column, LongTable } from '../ui/table';

const SERVERS_AT_A_TIME = 10;

export function UsageCharts({ usage, period }: { usage: McpUsage; period: string }) {
  const { total, series, servers, intervalMs } = usage;
  const time = { start: Date.parse(usage.from), interval: intervalMs };
  const counts = { ...time, kind: 'bars', format: formatCount, formatTick: formatCompact } as const;
  const errors = {
    label: 'Errors',
    color: 'error',
    values: series.map((point) => point.errors),
  } as const;
  return (
    <>
      <Stats
        stats={[
          { label: 'Calls', value: formatCount(total.calls) },
          {
            label: 'Error rate',
            value: formatShare(total.errors / total.calls),
            note: `${formatCount(total.errors)} failed`,
          },
          { label: 'Median latency', value: formatDuration(total.p50Ms) },
          { label: '95th percentile', value: formatDuration(total.p95Ms) },
        ]}
      />
      <TimeChart
        title="Calls"
        {...counts}
        series={[
          { label: 'All calls', color: 'main', values: series.map((point) => point.calls) },
          errors,
        ]}
      />
      <div class="columns">
        <TimeChart title="Errors" {...counts} series={[errors]} />
        <TimeChart
          title="Latency"
          {...time}
          kind="lines"
          format={formatDuration}
          formatTick={formatDuration}
          series={[
            { label: '95th percentile', color: 'main', values: series.map((point) => point.p95Ms) },
            { label: 'Median', color: 'second', values: series.map((point) => point.p50Ms) },
          ]}
        />
      </div>
      <Card title="By server" flush>
        <LongTable
          columns={serverColumns(servers[0]?.calls ?? 1, period)}
          rows={servers}
          keyOf={({ server }) => server ?? ''}
          size={SERVERS_AT_A_TIME}
        />
      </Card>
    </>
  );
}

function serverColumns(mostCalls: number, period: string): Column<McpServerUsage>[] {
  const width = (share: number) => ({ width: `${share * 100}%` });
  return [
    {
      title: 'Server',
      kind: 'main',
      cell: ({ server, calls, errors }) => (
        <>
          <a
            class="name"
            href={server ? `#/activity/calls${queryString({ server, period })}` : undefined}
          >
            {server ?? 'Tools in code'}
          </a>
          <div class="meter" style={width(calls / mostCalls)}>
            <i style={width(errors / calls)} />
          </div>
        </>
      ),
    },
    { title: 'Calls', kind: 'number', cell: ({ calls }) => formatCount(calls) },
    { title: 'Errors', kind: 'number', cell: ({ errors }) => formatCount(errors) },
    {
      title: 'Error rate',
      kind: 'number',
      cell: ({ calls, errors }) => formatShare(errors / calls),
    },
    { title: 'Mean latency', kind: 'number', cell: ({ meanMs }) => formatDuration(meanMs) },
  ];
}
