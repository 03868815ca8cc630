import { Gauge } from 'lucide-preact';
import type { McpCallRecord } from '../../../../calls/log/call-record';
import { DidYouMean } from '../activity/did-you-mean';
import { distinct, useRecentRows } from '../activity/recent-names';
import { useFilters } from '../shell/router';
import { Card } from '../ui/card';
import { Empty } from '../ui/empty';
import { SearchBox } from '../ui/filters';
import { Loaded } from '../ui/loaded';
import { nearNames } from '../ui/near-names';
import { QuotaTable, useQuotas } from './quota-table';

export function Quotas() {
  const { filters, bind } = useFilters();
  const hasUserQuota = useQuotas().data?.some(({ scope }) => scope === 'user');
  const quotas = useQuotas(filters.userId);
  const recent = useRecentRows<McpCallRecord>('calls', !!filters.userId);
  const users = distinct(recent.rows.map(({ userId }) => userId));
  // Any name has a quota, so a misspelt one would look like a user who has made no calls.
  const near =
    filters.userId && !users.includes(filters.userId) ? nearNames(filters.userId, users) : [];
  return (
    <>
      {hasUserQuota && (
        <div class="filters">
          <SearchBox label="User" suggestions={users} onFocus={recent.load} {...bind('userId')} />
        </div>
      )}
      <DidYouMean names={near} onChoose={bind('userId').onChange} />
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
