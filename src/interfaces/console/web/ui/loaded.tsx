import { CircleAlert } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { problemOf } from '../api/client';
import { Button } from './button';
import { Empty } from './empty';
import { Notice } from './notice';

export interface Query<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch: () => unknown;
}

/** A query's data, or a placeholder while it loads, or why it failed. */
export function Loaded<Data>(props: {
  query: Query<Data>;
  children: (data: Data) => ComponentChildren;
}) {
  const { data, error, refetch } = props.query;
  const isGone = problemOf(error)?.status === 404;
  if (data !== undefined && !isGone) {
    return (
      <>
        {error && (
          <Notice tone="warning" title="This may be out of date">
            {error.message}
          </Notice>
        )}
        {props.children(data)}
      </>
    );
  }
  if (!error) {
    return (
      <div class="skeleton" role="status" aria-label="Loading">
        <i />
        <i />
        <i />
      </div>
    );
  }
  return (
    <div role="alert">
      <Empty
        icon={CircleAlert}
        title={isGone ? 'Not found' : 'This could not be loaded'}
        actions={<Button onClick={() => refetch()}>Try again</Button>}
      >
        {error.message}
      </Empty>
    </div>
  );
}
