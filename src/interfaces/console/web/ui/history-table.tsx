import { Button } from './button';
import { Card } from './card';
import { Loaded, type Query } from './loaded';
import { Table, type TableProps } from './table';

interface History<Row> extends Query<Row[]> {
  hasNextPage: boolean;
  isFetchingNextPage: boolean;
  fetchNextPage: () => unknown;
}

export function HistoryTable<Row extends { id: string }>({
  history,
  ...table
}: { history: History<Row> } & Pick<TableProps<Row>, 'columns' | 'empty'>) {
  return (
    <Card flush>
      <Loaded query={history}>
        {(rows) => <Table {...table} rows={rows} keyOf={({ id }) => id} />}
      </Loaded>
      {history.hasNextPage && (
        <footer class="more">
          <Button busy={history.isFetchingNextPage} onClick={() => history.fetchNextPage()}>
            Show older
          </Button>
        </footer>
      )}
    </Card>
  );
}
