import { Blocks, FileUp, Plus, RefreshCw, Server } from 'lucide-preact';
import { ExportButton } from '../import/export-button';
import { useCan } from '../shell/caller';
import { useFeatures } from '../shell/features';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Empty } from '../ui/empty';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { useRefresh } from './refresh';
import { ServerList } from './server-list';
import { ServerListsNav } from './server-lists-nav';
import { useServers } from './server-state';

export function ServersPage() {
  const servers = useServers();
  const isAdmin = useCan()('admin');
  const { connectors, customServers } = useFeatures();
  const refresh = useRefresh('mcp-servers');
  const addButtons = isAdmin && customServers && (
    <>
      <Button icon={FileUp} href="#/import">
        Import
      </Button>
      <Button icon={Plus} variant="primary" href="#/add-server">
        Add server
      </Button>
    </>
  );
  const actions = isAdmin && !!servers.data?.length && (
    <>
      <Button
        variant="quiet"
        icon={RefreshCw}
        busy={refresh.isPending}
        onClick={() => refresh.mutate()}
      >
        Refresh all
      </Button>
      <ExportButton />
      {addButtons}
    </>
  );
  const firstSteps = (connectors || addButtons) && (
    <>
      {connectors && (
        <Button icon={Blocks} href="#/connectors">
          Browse connectors
        </Button>
      )}
      {addButtons}
    </>
  );
  return (
    <Page
      title="Servers"
      description="The remote MCP servers that your agents can use."
      actions={actions}
    >
      <ServerListsNav />
      <Loaded query={servers}>
        {(all) =>
          all.length > 0 ? (
            <ServerList servers={all} />
          ) : (
            <Card flush>
              <Empty icon={Server} title="No servers yet" actions={firstSteps}>
                {!customServers
                  ? 'Installed connectors are listed here.'
                  : isAdmin
                    ? 'Add one by its URL, or import the config file of Claude, Cursor, VS Code, Codex or another client.'
                    : 'An admin can add one.'}
              </Empty>
            </Card>
          )
        }
      </Loaded>
    </Page>
  );
}
