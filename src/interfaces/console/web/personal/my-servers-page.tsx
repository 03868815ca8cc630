import { Plus, Server } from 'lucide-preact';
import { ServerList } from '../servers/server-list';
import { ServerListsNav } from '../servers/server-lists-nav';
import { useMyServers } from '../servers/server-state';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Empty } from '../ui/empty';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';

export function MyServersPage() {
  const servers = useMyServers();
  const add = (
    <Button icon={Plus} variant="primary" href="#/add-my-server">
      Add server
    </Button>
  );
  const none = (
    <Card flush>
      <Empty icon={Server} title="You have no servers of your own" actions={add}>
        If a service gives you the address of an MCP server, add it here, and your agents can use
        its tools.
      </Empty>
    </Card>
  );
  return (
    <Page
      title="My servers"
      description="The servers that only you and your agents can use."
      actions={!!servers.data?.length && add}
    >
      <ServerListsNav />
      <Loaded query={servers}>
        {(all) => (all.length > 0 ? <ServerList servers={all} /> : none)}
      </Loaded>
    </Page>
  );
}
