import type { ComponentChildren } from 'preact';
import { useFilters } from '../shell/router';
import { Card } from './card';
import { NoMatch } from './empty';
import { SearchBox } from './filters';
import { matches } from './format';
import { Loaded, type Query } from './loaded';
import { type Column, LongTable } from './table';

interface SearchableTableProps<Row> {
  query: Query<Row[]>;
  columns: Column<Row>[];
  searchLabel: string;
  /** The texts of a row that the search looks in. */
  textsOf: (row: Row) => (string | null | undefined)[];
  /** Shown while the list has no rows at all. */
  none: ComponentChildren;
  /** Shown beside the search box. */
  actions?: ComponentChildren;
}

/** A list that is loaded whole and searched in the browser. The search is kept in the address. */
export function SearchableTable<Row extends { id: string }>(props: SearchableTableProps<Row>) {
  const { filters, bind } = useFilters();
  return (
    <>
      <div class="filters">
        <SearchBox label={props.searchLabel} {...bind('q')} />
        {props.actions}
      </div>
      <Card flush>
        <Loaded query={props.query}>
          {(all) => (
            <LongTable
              columns={props.columns}
              rows={all.filter((row) => matches(filters.q, ...props.textsOf(row)))}
              keyOf={({ id }) => id}
              empty={all.length > 0 ? <NoMatch /> : props.none}
            />
          )}
        </Loaded>
      </Card>
    </>
  );
}
