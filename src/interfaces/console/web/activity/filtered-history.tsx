import type { ComponentChildren } from 'preact';
import type { Parameters } from '../api/client';
import { useHistory } from '../api/queries';
import { useFilters } from '../shell/router';
import { NoMatch } from '../ui/empty';
import { SearchBox } from '../ui/filters';
import { HistoryTable } from '../ui/history-table';
import { nearNames } from '../ui/near-names';
import { Notice } from '../ui/notice';
import type { Column } from '../ui/table';
import { DidYouMean } from './did-you-mean';
import { PeriodFilter } from './period-filter';
import { isFixed, rangeOf } from './periods';
import { distinct, useRecentRows } from './recent-names';

/** A filter that is typed, and that the API matches exactly. */
export interface NameFilter<Row> {
  parameter: string;
  label: string;
  nameOf: (row: Row) => string | null | undefined;
  /** To suggest beside the names in recent rows. */
  known?: string[];
}

interface FilteredHistoryProps<Row> {
  route: string;
  names: NameFilter<Row>[];
  columns: Column<Row>[];
  /** Shown while there are no rows and no filters. */
  none: ComponentChildren;
  /** The other filters, and in `children` their controls. */
  query?: Parameters;
  children?: ComponentChildren;
}

/** A name that finds nothing is read as the one name that is near it. If several are, they are offered. */
export function FilteredHistory<Row extends { id: string }>(props: FilteredHistoryProps<Row>) {
  const { filters, setFilters, bind } = useFilters();
  const { from, to } = rangeOf(filters);
  const typed = Object.fromEntries(
    props.names.map(({ parameter }) => [parameter, filters[parameter]]),
  );
  const query = { ...props.query, ...typed, from, to: isFixed(filters) ? to : undefined };
  const exact = useHistory<Row>(props.route, query);
  const findsNothing = exact.data?.length === 0 && Object.values(typed).some(Boolean);

  const recent = useRecentRows<Row>(props.route, findsNothing);
  const names = props.names.map(({ parameter, label, nameOf, known = [] }) => {
    const suggestions = distinct([...recent.rows.map(nameOf), ...known]);
    const text = filters[parameter] ?? '';
    const isInDoubt = findsNothing && !recent.isLoading && !suggestions.includes(text);
    return { parameter, label, suggestions, near: isInDoubt ? nearNames(text, suggestions) : [] };
  });
  const mended = names.flatMap(({ parameter, near }) =>
    near.length === 1 ? [[parameter, near[0]] as const] : [],
  );
  const history = useHistory<Row>(props.route, { ...query, ...Object.fromEntries(mended) });

  const empty = Object.values(query).some(Boolean) ? <NoMatch /> : props.none;
  return (
    <>
      <div class="filters">
        {names.map(({ parameter, label, suggestions }) => (
          <SearchBox
            key={parameter}
            label={label}
            suggestions={suggestions}
            onFocus={recent.load}
            {...bind(parameter)}
          />
        ))}
        {props.children}
        <PeriodFilter />
      </div>
      {mended.length > 0 && (
        <Notice tone="info">
          {mended
            .map(([parameter, name]) => `Showing ${name} for "${filters[parameter]}".`)
            .join(' ')}
        </Notice>
      )}
      {names.map(
        ({ parameter, near }) =>
          near.length > 1 && (
            <DidYouMean
              key={parameter}
              names={near}
              onChoose={(name) => setFilters({ [parameter]: name })}
            />
          ),
      )}
      <HistoryTable history={history} columns={props.columns} empty={empty} />
    </>
  );
}
