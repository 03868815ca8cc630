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
import { PERIOD_OPTIONS, rangeOf } from './periods';
import { UsageCharts } from './usage-charts';

const REFETCH_INTERVAL = 30_000;

export function Usage() {
  const { filters, bind } = useFilters();
  const { period = '24h', server } = filters;
  const usage = useQuery({
    queryKey: ['usage', period, server],
    // The range is worked out for each request, so that it moves on with the clock.
    queryFn: ({ signal }) =>
      request<McpUsage>('GET', 'usage', { query: { ...rangeOf(period), server }, signal }),
    placeholderData: keepPreviousData,
    refetchInterval: REFETCH_INTERVAL,
  });
  return (
    <>
      <div class="filters">
        <FilterSelect label="Period" options={PERIOD_OPTIONS} {...bind('period')} value={period} />
        <FilterSelect label="Server" options={useServerOptions()} {...bind('server')} />
      </div>
      <Loaded query={usage}>
        {(data) =>
          data.total.calls > 0 ? (
            <UsageCharts usage={data} period={period} />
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
