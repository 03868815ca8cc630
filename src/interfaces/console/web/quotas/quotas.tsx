import { Gauge } from 'lucide-preact';
import { useFilters } from '../shell/router';
import { Card } from '../ui/card';
import { Empty } from '../ui/empty';
import { SearchBox } from '../ui/filters';
import { Loaded } from '../ui/loaded';
import { QuotaTable, useQuotas } from './quota-table';

export function Quotas() {
  const { filters, bind } = useFilters();
  const hasUserQuota = useQuotas().data?.some(({ scope }) => scope === 'user');
  const quotas = useQuotas(filters.userId);
  return (
    <>
      {hasUserQuota && (
        <div class="filters">
          <SearchBox label="Exact user" {...bind('userId')} />
        </div>
      )}
      <Card flush>
        <Loaded query={quotas}>
          {(all) =>
            all.length > 0 ? (
              <QuotaTable quotas={all} user={filters.userId} />
            ) : (
              <Empty icon={Gauge} title="No quotas">
                This application sets no cap on your calls in a day or a month.
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

/** For those who make calls but cannot open Activity. */
export function YourQuotas() {
  const { data = [] } = useQuotas();
  if (data.length === 0) return null;
  return (
    <Card title="Your quotas" flush>
      <QuotaTable quotas={data} />
    </Card>
  );
}
