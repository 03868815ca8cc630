import { Power, Server } from 'lucide-preact';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { ifMatch, request } from '../api/client';
import { useAction, useApi } from '../api/queries';
import { ServerListsNav } from '../servers/server-lists-nav';
import { SERVER_ROUTES as changes, stateOf } from '../servers/server-state';
import { StateBadge } from '../ui/badge';
import { ConfirmButton, DeleteButton } from '../ui/confirm-button';
import { Empty } from '../ui/empty';
import { Page } from '../ui/page';
import { SearchableTable } from '../ui/searchable-table';
import type { Column } from '../ui/table';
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
      <SearchableTable
        query={servers}
        columns={COLUMNS}
        searchLabel="Search servers and users"
        textsOf={({ name, userId, endpoint }) => [name, userId, endpoint]}
        none={none}
      />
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
