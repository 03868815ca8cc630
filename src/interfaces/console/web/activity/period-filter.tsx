import { useFilters } from '../shell/router';
import { FilterSelect } from '../ui/filters';
import { PERIOD_OPTIONS, endOfThisMinute, isFixed, localTimeOf, rangeOf } from './periods';

const FIXED = 'fixed';
const ENDS = [
  ['from', 'From'],
  ['to', 'Until'],
] as const;

/** Without a `usual` period, a view starts with all time. Fixed ends are in the address as UTC. */
export function PeriodFilter({ usual }: { usual?: string }) {
  const { filters, setFilters } = useFilters();
  const choose = (period: string) => {
    if (period !== FIXED) return setFilters({ period, from: '', to: '' });
    const { from } = rangeOf({ period: filters.period ?? usual ?? '24h' });
    setFilters({ period: '', from, to: endOfThisMinute() });
  };
  // A field is empty while a part of it is being typed, which must not end the period.
  const setEnd = (end: string, local: string) =>
    Date.parse(local) > 0 && setFilters({ [end]: new Date(local).toISOString() });
  return (
    <>
      <FilterSelect
        label="Period"
        options={{ ...(!usual && { '': 'All time' }), ...PERIOD_OPTIONS, [FIXED]: 'Fixed period' }}
        value={isFixed(filters) ? FIXED : (filters.period ?? usual ?? '')}
        onChange={choose}
      />
      {isFixed(filters) &&
        ENDS.map(([end, label]) => (
          <label key={end} class="period-end">
            {label}
            <input
              type="datetime-local"
              max="9999-12-31T23:59"
              value={localTimeOf(filters[end])}
              onChange={({ currentTarget }) => setEnd(end, currentTarget.value)}
            />
          </label>
        ))}
    </>
  );
}
