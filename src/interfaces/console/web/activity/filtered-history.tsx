import type { ComponentChildren } from 'preact';
import type { Parameters } from '../api/client';
import { useHistory } from '../api/queries';
import { useFilters } from '../shell/router';
import { NoMatch } from '../ui/empty';
import { FilterSelect } from '../ui/filters';
import { HistoryTable } from '../ui/history-table';
import type { Column } from '../ui/table';
import { PERIOD_OPTIONS, rangeOf } from './periods';

const PERIODS = { '': 'All time', ...PERIOD_OPTIONS };

interface FilteredHistoryProps<Row> {
  route: string;
  query: Parameters;
  columns: Column<Row>[];
  /** Shown while there are no rows and no filters. */
  none: ComponentChildren;
  /** The controls that set `query`. One for the period follows them. */
  children: ComponentChildren;
}

export function FilteredHistory<Row extends { id: string }>(props: FilteredHistoryProps<Row>) {
  const { filters, bind } = useFilters();
  const query = { ...props.query, from: rangeOf(filters.period)?.from };
  const history = useHistory<Row>(props.route, query);
  const empty = Object.values(query).some(Boolean) ? <NoMatch /> : props.none;
  return (
    <>
      <div class="filters">
        {props.children}
        <FilterSelect label="Period" options={PERIODS} {...bind('period')} />
      </div>
      <HistoryTable history={history} columns={props.columns} empty={empty} />
    </>
  );
}
