import { Power, Server } from 'lucide-preact';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { ifMatch, request } from '../api/client';
import { useAction, useApi } from '../api/queries';
import { ServerListsNav } from '../servers/server-lists-nav';
import { SERVER_ROUTES as changes, stateOf } from '../servers/server-state';
import { useFilters } from '../shell/router';
import { StateBadge } from '../ui/badge';
import { Card } from '../ui/card';
import { ConfirmButton, DeleteButton } from '../ui/confirm-button';
import { Empty, NoMatch } from '../ui/empty';
import { SearchBox } from '../ui/filters';
import { matches } from '../ui/format';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { type Column, LongTable } from '../ui/table';
import { toast } from '../ui/toasts';

const COLUMNS: Column<McpServer>[] = [
  {
    title: 'Server',
    kind: 'main',
    cell: ({ name, endpoint, userId }) => (
      <>
        <p>
          <span class="name">{name}</span> of {userId}
        </p>
        <p class="muted small clamp">{endpoint}</p>
      </>
    ),
  },
  { title: 'State', cell: (server) => <StateBadge look={stateOf(server)} /> },
  { title: 'Actions', kind: 'actions', cell: (server) => <Actions server={server} /> },
];

export function PersonalServersPage() {
  const servers = useApi<McpServer[]>('personal-servers');
  const { filters, bind } = useFilters();
  const none = (
    <Empty icon={Server} title="Nobody has a server of their own">
      Those that users add under My servers are listed here.
    </Empty>
  );
  return (
    <Page
      title="All users' servers"
      description="The servers that users added for themselves. You can disable and delete them, but not use them."
    >
      <ServerListsNav />
      <div class="filters">
        <SearchBox label="Search servers and users" {...bind('q')} />
      </div>
      <Card flush>
        <Loaded query={servers}>
          {(all) => (
            <LongTable
              columns={COLUMNS}
              rows={all.filter((it) => matches(filters.q, it.name, it.userId, it.endpoint))}
              keyOf={({ id }) => id}
              empty={all.length > 0 ? <NoMatch /> : none}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}

/** Rows move as users add and delete servers, so each action first says whose server it is about. */
function Actions({ server }: { server: McpServer }) {
  const { id, name, userId, enabled } = server;
  const route = `personal-servers/${id}`;
  const whose = `${name} of ${userId}`;
  const toggle = useAction(
    (seen: McpServer) =>
      request('PATCH', route, { headers: ifMatch(seen), body: { enabled: !seen.enabled } }),
    {
      changes,
      onSuccess: (_, seen) => toast(`${seen.enabled ? 'Disabled' : 'Enabled'} ${whose}.`),
    },
  );
  const remove = useAction(
    (seen: McpServer) => request('DELETE', route, { headers: ifMatch(seen) }),
    {
      changes,
      onSuccess: () => toast(`Deleted ${whose}.`),
    },
  );
  const verb = enabled ? 'Disable' : 'Enable';
  return (
    <div class="row">
      <DeleteButton name={whose} busy={remove.isPending} onConfirm={() => remove.mutate(server)}>
        They lose its tools at once, and its sign-in and entered keys are removed.
      </DeleteButton>
      <ConfirmButton
        icon={Power}
        label={verb}
        question={`${verb} ${whose}?`}
        isHarmless={!enabled}
        busy={toggle.isPending}
        onConfirm={() => toggle.mutate(server)}
      >
        {enabled
          ? 'They lose its tools, and only an admin can enable it again.'
          : 'They get its tools back, even if it was they who disabled it.'}
      </ConfirmButton>
    </div>
  );
}
