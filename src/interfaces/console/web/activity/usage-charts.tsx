import type { McpUsage } from '../../../../calls/log/usage/usage';
import type { Parameters } from '../api/client';
import { TimeChart } from '../charts/time-chart';
import { formatCompact, formatCount, formatDuration, formatShare } from '../ui/format';
import { Stats } from '../ui/stats';
import { UsageTable, callsHref } from './usage-table';

/** `filters` are those of the usage, which each link to the calls keeps. */
export function UsageCharts({ usage, filters }: { usage: McpUsage; filters: Parameters }) {
  const { total, series, servers, tools = [], intervalMs } = usage;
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
            note: (
              <a href={total.errors > 0 ? callsHref({ ...filters, error: true }) : undefined}>
                {formatCount(total.errors)} failed
              </a>
            ),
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
      <UsageTable by="server" rows={servers} filters={filters} />
      <UsageTable by="tool" rows={tools} filters={filters} />
    </>
  );
}
