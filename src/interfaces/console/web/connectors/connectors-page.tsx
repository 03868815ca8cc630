import { Blocks } from 'lucide-preact';
import type { McpServer } from '../../../../registry/servers/server-definition';
import type { McpConnector } from '../../../../remote/management/mcp-connectors.service';
import { useServers } from '../servers/server-state';
import { useFilters } from '../shell/router';
import { Card } from '../ui/card';
import { Empty, NoMatch } from '../ui/empty';
import { SearchBox } from '../ui/filters';
import { matches } from '../ui/format';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { ConnectorCard } from './connector-card';
import { useConnectors } from './connector-state';

/** Fewer than this are quicker to read than to search. */
const SEARCH_FROM = 7;

export function ConnectorsPage() {
  const connectors = useConnectors();
  const servers = useServers();
  const both = {
    data: connectors.data && servers.data && { connectors: connectors.data, servers: servers.data },
    error: connectors.error ?? servers.error,
    refetch: () => Promise.all([connectors.refetch(), servers.refetch()]),
  };
  return (
    <Page title="Connectors" description="Connect the services that your agents may work with.">
      <Loaded query={both}>{(data) => <Gallery {...data} />}</Loaded>
    </Page>
  );
}

/** Cards keep the application's order whatever their state, so that none moves under a pointer. */
function Gallery({ connectors, servers }: { connectors: McpConnector[]; servers: McpServer[] }) {
  const { filters, bind } = useFilters();
  const shown = connectors.filter((it) => matches(filters.q, it.name, it.title, it.description));
  const none = (
    <Empty icon={Blocks} title="No connectors for you yet">
      An admin can give you access to one.
    </Empty>
  );
  return (
    <>
      {(connectors.length >= SEARCH_FROM || filters.q) && (
        <div class="filters">
          <SearchBox label="Search connectors" {...bind('q')} />
        </div>
      )}
      {shown.length === 0 && <Card flush>{connectors.length > 0 ? <NoMatch /> : none}</Card>}
      <div class="gallery">
        {shown.map((connector) => (
          <ConnectorCard
            key={connector.name}
            connector={connector}
            server={servers.find((server) => server.connector === connector.name)}
          />
        ))}
      </div>
    </>
  );
}
