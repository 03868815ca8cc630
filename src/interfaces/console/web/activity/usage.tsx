import { useQuery, keepPreviousData } from '@tanstack/preact-query';
import { ChartColumn } from 'lucide-preact';
import type { McpUsage } from '../../../../calls/log/usage/usage';
import { request } from '../api/client';
import { useServerOptions } from '../servers/server-state';
import { useFilters } from '../shell/router';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Empty } from '../ui/empty';
import { FilterSelect } from '../ui/filters';
import { Loaded } from '../ui/loaded';
import { PeriodFilter } from './period-filter';
import { isFixed, rangeOf } from './periods';
import { UsageCharts } from './usage-charts';

const REFETCH_INTERVAL = 30_000;
const USUAL_PERIOD = '24h';

export function Usage() {
  const { filters, bind } = useFilters();
  const { from, to, server } = filters;
  const period = isFixed(filters) ? { from, to } : { period: filters.period ?? USUAL_PERIOD };
  const usage = useQuery({
    queryKey: ['usage', period, server],
    // The range is worked out for each request, so that it moves on with the clock.
    queryFn: ({ signal }) =>
      request<McpUsage>('GET', 'usage', {
        query: { ...rangeOf(period), server, byTool: true },
        signal,
      }),
    placeholderData: keepPreviousData,
    refetchInterval: REFETCH_INTERVAL,
  });
  return (
    <>
      <div class="filters">
        <PeriodFilter usual={USUAL_PERIOD} />
        <FilterSelect label="Server" options={useServerOptions()} {...bind('server')} />
      </div>
      <Loaded query={usage}>
        {(data) =>
          data.total.calls > 0 ? (
            <UsageCharts usage={data} filters={{ ...period, server }} />
          ) : (
            <Card flush>
              <Empty
                icon={ChartColumn}
                title="No calls in this period"
                actions={<Button href="#/tools">Try a tool</Button>}
              >
                Calls, errors and latency are charted here once agents use tools.
              </Empty>
            </Card>
          )
        }
      </Loaded>
    </>
  );
}
