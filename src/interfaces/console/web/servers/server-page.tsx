import type { McpServer } from '../../../../registry/servers/server-definition';
import { problemOf } from '../api/client';
import { useServerTitle } from '../connectors/connector-state';
import { ServerPrompts } from '../resources/server-prompts';
import { ServerResources } from '../resources/server-resources';
import { useCaller, useCan } from '../shell/caller';
import { ServerTools } from '../tools/tool-list';
import { StateBadge } from '../ui/badge';
import { Loaded } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { Page } from '../ui/page';
import { Tabs } from '../ui/tabs';
import { isNamed } from './access';
import { NOT_NAMED } from './access-fields';
import { ServerActions } from './server-actions';
import { ServerOverview } from './server-overview';
import { type ServerKind, hrefOf, kindOf } from './server-routes';
import { stateOf, useServer, useServers } from './server-state';
import { StatusNotices } from './status-notices';

export function ServerPage({ kind, name, tab }: { kind: ServerKind; name: string; tab?: string }) {
  const query = useServer(kind, name);
  const manages = useCan()('admin') || kind.isPersonal;
  const data = problemOf(query.error)?.status === 404 ? undefined : query.data;
  return (
    <Page
      title={useServerTitle(data) ?? name}
      back={data?.connector ? ['Connectors', '#/connectors'] : kind.list}
      badge={data && <StateBadge look={stateOf(data)} />}
      description={data?.description}
      actions={data && manages && <ServerActions server={data} />}
    >
      <Loaded query={query}>
        {(server) => (
          <>
            <StatusNotices server={server} />
            <Views server={server} tab={tab} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Views({ server, tab }: { server: McpServer; tab?: string }) {
  const { name } = server;
  const caller = useCaller();
  const { isPersonal } = kindOf(server);
  const shared = useServers(isPersonal).data;
  const overview = <ServerOverview server={server} />;
  // Tools, resources and prompts are found by name, and would be those of the shared server.
  if (isPersonal && shared?.some((it) => it.name === name && isNamed(caller, it.access)))
    return overview;
  if (!isNamed(caller, server.access)) {
    return (
      <>
        <Notice tone="info" title={NOT_NAMED}>
          Its tools, resources and prompts are only for the users and groups that it names. Edit it
          to add yourself.
        </Notice>
        {overview}
      </>
    );
  }
  return (
    <Tabs
      base={hrefOf(server)}
      current={tab}
      tabs={[
        { id: '', label: 'Overview', content: overview },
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
        { id: 'prompts', label: 'Prompts', role: 'agent', content: <ServerPrompts name={name} /> },
      ]}
    />
  );
}
