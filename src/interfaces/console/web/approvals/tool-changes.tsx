import { Check, GitCompareArrows } from 'lucide-preact';
import { useState } from 'preact/hooks';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { hrefOf } from '../servers/server-routes';
import { Badge, StateBadge } from '../ui/badge';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { DecidingButton } from '../ui/deciding-button';
import { DialogButton } from '../ui/dialog-button';
import { Empty } from '../ui/empty';
import { JsonBlock, isShownWhole } from '../ui/exact-text';
import { Loaded, type Query } from '../ui/loaded';
import { useParts } from '../ui/table';
import { CardControls } from './card-controls';
import { Differences } from './differences';
import { type Held, useAccept, useHeldOn } from './held-tools';
import { RecentChanges } from './recent-changes';
import { ReviewDialog } from './review-dialog';
import { useSteadyCards } from './steady-cards';

const CARDS_AT_A_TIME = 10;

const nameOf = ({ server, name }: Held) => `${server.name}/${name}`;
/** A tool that changes again gets a new card, so that Accept never means a version that was not read. */
const idOf = (tool: Held) => `${nameOf(tool)}/${tool.version}`;

type HeldCards = ReturnType<typeof useHeldCards>;

function useHeldCards(tools: Held[] = []) {
  const [accepted, setAccepted] = useState<Held[]>([]);
  const steady = useSteadyCards(tools, idOf);
  const onAccepted = (added: Held[]) => setAccepted((before) => [...before, ...added]);
  const open = steady.cards.filter(({ isClosed }) => !isClosed).map(({ item }) => item);
  return { ...steady, open, accepted, onAccepted };
}

/** Notices that appear and disappear are below the cards, so that they cannot move a button under the pointer. */
export function ToolChanges({ held }: { held: Query<Held[]> }) {
  const changes = useHeldCards(held.data);
  const none = (
    <Card flush>
      <Empty icon={GitCompareArrows} title="No changes to review">
        When a server with pinned tools adds or changes one, it is held back here until you accept
        it.
      </Empty>
    </Card>
  );
  return (
    <>
      <Changes changes={changes} />
      <Loaded query={held}>{(tools) => tools.length === 0 && none}</Loaded>
      <RecentChanges />
    </>
  );
}

export function ServerChanges({ server }: { server: McpServer }) {
  const changes = useHeldCards(useHeldOn([server]).data);
  return <Changes changes={changes} server={server} />;
}

function Changes({ changes, server }: { changes: HeldCards; server?: McpServer }) {
  const { cards, open, clearClosed } = changes;
  const { shown, more } = useParts(cards, CARDS_AT_A_TIME);
  if (cards.length === 0) return null;
  return (
    <>
      <h2>Held for review</h2>
      {shown.map(({ key, item, isClosed }) => (
        <Change key={key} tool={item} isClosed={isClosed} changes={changes} />
      ))}
      {more}
      <div class="row end">
        <Button disabled={open.length === cards.length} onClick={clearClosed}>
          Clear closed changes
        </Button>
        {server && cards.length > 1 && <AcceptAll server={server} changes={changes} />}
      </div>
    </>
  );
}

function AcceptAll({ server, changes }: { server: McpServer; changes: HeldCards }) {
  const accept = useAccept(server, changes.onAccepted);
  if (changes.open.length === 0) return null;
  return (
    <DialogButton label={`Accept all ${changes.open.length}`} busy={accept.isPending}>
      {(close) => (
        <ReviewDialog
          verb="Accept"
          noun="tool"
          items={changes.open}
          fits={({ kind, definition }) => kind !== 'added' || isShownWhole(definition)}
          onConfirm={accept.mutate}
          onClose={close}
        >
          {(tool) => <HeldVersion tool={tool} />}
        </ReviewDialog>
      )}
    </DialogButton>
  );
}

function HeldVersion({ tool: { name, kind, server, definition, diff } }: { tool: Held }) {
  const isNew = kind === 'added';
  return (
    <>
      <div>
        <div class="row">
          <h3>{name}</h3>
          <Badge tone={isNew ? 'info' : 'warning'}>{isNew ? 'New' : 'Changed'}</Badge>
        </div>
        <p class="muted small">
          From <a href={hrefOf(server)}>{server.name}</a>
        </p>
      </div>
      {isNew ? <JsonBlock value={definition} exact /> : <Differences diff={diff} />}
    </>
  );
}

function outcomeOf(tool: Held, { accepted, cards }: HeldCards) {
  if (accepted.includes(tool)) return <StateBadge look={['Accepted', 'success']} />;
  const newest = cards.findLast(({ item }) => nameOf(item) === nameOf(tool));
  return newest?.item === tool
    ? 'This version is no longer held.'
    : 'It has changed again. The newer version is further down.';
}

function Change({
  tool,
  isClosed,
  changes,
}: {
  tool: Held;
  isClosed: boolean;
  changes: HeldCards;
}) {
  const accept = useAccept(tool.server, changes.onAccepted);
  return (
    <article class="card card-body stack" aria-label={`A held version of ${tool.name}`}>
      <HeldVersion tool={tool} />
      <CardControls outcome={isClosed && outcomeOf(tool, changes)}>
        <div class="row end">
          <p class="muted small grow">Agents cannot use it until you accept this version.</p>
          <DecidingButton
            variant="primary"
            icon={Check}
            busy={accept.isPending}
            onClick={() => accept.mutate([tool])}
          >
            Accept
          </DecidingButton>
        </div>
      </CardControls>
    </article>
  );
}
