import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Button } from './button';
import { formatCount } from './format';

const ROWS_AT_A_TIME = 50;

export interface Column<Row> {
  title: string;
  /** `main` takes the spare width, and heads the row on a phone. `actions` has no visible title. */
  kind?: 'main' | 'number' | 'actions';
  cell: (row: Row) => ComponentChildren;
}

export interface TableProps<Row> {
  columns: Column<Row>[];
  rows: Row[];
  keyOf: (row: Row) => string;
  empty?: ComponentChildren;
}

/** On a phone, each row becomes a block whose cells carry their titles. */
export function Table<Row>({ columns, rows, keyOf, empty }: TableProps<Row>) {
  if (rows.length === 0) return <>{empty}</>;
  return (
    <table class="table">
      <thead>
        <tr>
          {columns.map(({ title, kind }) => (
            <th key={title} class={kind}>
              <span class={kind === 'actions' ? 'hidden' : ''}>{title}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map(({ title, kind, cell }) => (
              <td key={title} class={kind} data-title={title}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Draws a long list a part at a time, so that a page is as quick with 5,000 rows as with 50. */
export function useParts<Item>(items: Item[], size = ROWS_AT_A_TIME) {
  const [limit, setLimit] = useState(size);
  const more = items.length > limit && (
    <footer class="more">
      <span class="muted small">
        {formatCount(limit)} of {formatCount(items.length)}
      </span>
      <Button onClick={() => setLimit(limit * 2)}>Show more</Button>
    </footer>
  );
  return { shown: items.slice(0, limit), more };
}

export function LongTable<Row>(props: TableProps<Row> & { size?: number }) {
  const { shown, more } = useParts(props.rows, props.size);
  return (
    <>
      <Table {...props} rows={shown} />
      {more}
    </>
  );
}
