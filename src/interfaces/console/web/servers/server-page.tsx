import { ServerPrompts } from '../resources/server-prompts';
import { ServerResources } from '../resources/server-resources';
import { useCan } from '../shell/caller';
import { ServerTools } from '../tools/tool-list';
import { StateBadge } from '../ui/badge';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { Tabs } from '../ui/tabs';
import { ServerActions } from './server-actions';
import { ServerOverview } from './server-overview';
import { SERVER_STATES, useServer } from './server-state';
import { StatusNotices } from './status-notices';

export function ServerPage({ name, tab }: { name: string; tab?: string }) {
  const query = useServer(name);
  const isAdmin = useCan()('admin');
  const { data } = query;
  return (
    <Page
      title={name}
      back={['Servers', '#/servers']}
      badge={data && <StateBadge look={SERVER_STATES[data.status.state]} />}
      description={data?.description}
      actions={data && isAdmin && <ServerActions server={data} />}
    >
      <Loaded query={query}>
        {(server) => (
          <>
            <StatusNotices status={server.status} />
            <Tabs
              base={`#/servers/${name}`}
              current={tab}
              tabs={[
                { id: '', label: 'Overview', content: <ServerOverview server={server} /> },
                {
                  id: 'tools',
                  label: 'Tools',
                  count: server.status.toolCount,
                  content: <ServerTools server={server} />,
                },
                {
                  id: 'resources',
                  label: 'Resources',
                  role: 'agent',
                  content: <ServerResources name={name} />,
                },
                {
                  id: 'prompts',
                  label: 'Prompts',
                  role: 'agent',
                  content: <ServerPrompts name={name} />,
                },
              ]}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}
