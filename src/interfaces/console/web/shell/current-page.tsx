import { CircleAlert, Compass, Lock } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { Button } from '../ui/button';
import { Empty } from '../ui/empty';
import { Page } from '../ui/page';
import { usePages } from './sections';

export function CurrentPage() {
  const { id, rest, route, home, refusalOf } = usePages();
  const wayOut = (
    <Button href={`#/${home}`}>Go to the {home === 'home' ? 'home page' : home}</Button>
  );
  if (!route) {
    return (
      <Page title="Not found">
        <Empty icon={Compass} title="There is no such page" actions={wayOut} />
      </Page>
    );
  }
  const [refusal, reason] = refusalOf(id) ?? [];
  if (refusal) {
    return (
      <Page title="No access">
        <Empty icon={Lock} title={refusal} actions={wayOut}>
          {reason}
        </Empty>
      </Page>
    );
  }
  return <Contained key={id}>{route.page(...rest)}</Contained>;
}

/** Pages draw what remote servers send. If that breaks one, the others still work. */
function Contained({ children }: { children: ComponentChildren }) {
  const [error, reset] = useErrorBoundary((cause) => reportError(cause));
  if (!error) return <>{children}</>;
  return (
    <Empty
      icon={CircleAlert}
      title="This page could not be shown"
      actions={<Button onClick={reset}>Try again</Button>}
    />
  );
}
