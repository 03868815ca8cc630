import { Check, GitCompareArrows } from 'lucide-preact';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { hrefOf } from '../servers/server-routes';
import { Badge } from '../ui/badge';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Empty } from '../ui/empty';
import { JsonBlock } from '../ui/exact-text';
import { Loaded, type Query } from '../ui/loaded';
import { useParts } from '../ui/table';
import { Differences } from './differences';
import { type Held, useAccept, useHeldOn } from './held-tools';

const CARDS_AT_A_TIME = 10;

export function ToolChanges({ held }: { held: Query<Held[]> }) {
  const none = (
    <Card flush>
      <Empty icon={GitCompareArrows} title="No changes to review">
        When a server with pinned tools adds or changes one, it is held back here until you accept
        it.
      </Empty>
    </Card>
  );
  return (
    <Loaded query={held}>{(tools) => (tools.length > 0 ? <Changes tools={tools} /> : none)}</Loaded>
  );
}

export function ServerChanges({ server }: { server: McpServer }) {
  const tools = useHeldOn([server]).data ?? [];
  const accept = useAccept(server);
  return (
    <>
      {tools.length > 1 && (
        <div class="row between">
          <h2>Held for review</h2>
          <Button busy={accept.isPending} onClick={() => accept.mutate(tools)}>
            Accept all {tools.length}
          </Button>
        </div>
      )}
      <Changes tools={tools} />
    </>
  );
}

function Changes({ tools }: { tools: Held[] }) {
  const { shown, more } = useParts(tools, CARDS_AT_A_TIME);
  return (
    <>
      {shown.map((tool) => (
        <Change key={`${tool.server.name}/${tool.version}`} tool={tool} />
      ))}
      {more}
    </>
  );
}

function Change({ tool }: { tool: Held }) {
  const { name, server, diff, definition } = tool;
  const isNew = tool.kind === 'added';
  const accept = useAccept(server);
  const actions = (
    <>
      <Badge tone={isNew ? 'info' : 'warning'}>{isNew ? 'New' : 'Changed'}</Badge>
      <Button
        variant="primary"
        icon={Check}
        busy={accept.isPending}
        onClick={() => accept.mutate([tool])}
      >
        Accept
      </Button>
    </>
  );
  const description = (
    <>
      From <a href={hrefOf(server)}>{server.name}</a>. Agents cannot use it until you accept this
      version.
    </>
  );
  return (
    <Card title={name} description={description} actions={actions}>
      {isNew ? <JsonBlock value={definition} exact /> : <Differences diff={diff} />}
    </Card>
  );
}
