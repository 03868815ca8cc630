import { Blocks } from 'lucide-preact';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { Inbox } from '../approvals/inbox';
import { YourQuotas } from '../quotas/quotas';
import { useMyServers, useServers } from '../servers/server-state';
import { useCan } from '../shell/caller';
import { Card } from '../ui/card';
import { Empty } from '../ui/empty';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { useParts } from '../ui/table';
import { ServiceRow, awaitsUser } from './service-row';

const ROWS_AT_A_TIME = 20;

/** The start page below admin. Approvals come first, so that a change to a connector cannot move their buttons. */
export function HomePage() {
  const isAgent = useCan()('agent');
  const servers = useServers();
  const mine = useMyServers().data ?? [];
  return (
    <Page title="Home" description="What your agents can use, and what is waiting for you.">
      <div class="columns">
        {isAgent && (
          <section class="stack" aria-label="Your approvals">
            <h2>Your approvals</h2>
            <Inbox />
          </section>
        )}
        <section class="stack" aria-label="Your connectors">
          <h2>Your connectors</h2>
          <Loaded query={servers}>{(shared) => <Services servers={[...shared, ...mine]} />}</Loaded>
          {isAgent && <YourQuotas />}
        </section>
      </div>
    </Page>
  );
}

function Services({ servers }: { servers: McpServer[] }) {
  const isAgent = useCan()('agent');
  const enabled = servers.filter((server) => server.enabled);
  if (enabled.length === 0) {
    return (
      <Card flush>
        <Empty icon={Blocks} title="No connectors for you yet">
          An admin can give you access to one.
        </Empty>
      </Card>
    );
  }
  const toConnect = enabled.filter((server) => isAgent && awaitsUser(server));
  const usable = enabled.filter(({ status }) => ['ready', 'stale'].includes(status.state));
  const others = enabled.filter(
    (server) => !toConnect.includes(server) && !usable.includes(server),
  );
  return (
    <>
      <Group title="Still to connect" servers={toConnect} />
      <Group title="Ready to use" servers={usable} />
      <Group title="Not available now" servers={others} />
    </>
  );
}

function Group({ title, servers }: { title: string; servers: McpServer[] }) {
  const { shown, more } = useParts(servers, ROWS_AT_A_TIME);
  if (servers.length === 0) return null;
  return (
    <Card title={title} flush>
      <ul class="services" aria-label={title}>
        {shown.map((server) => (
          <ServiceRow key={server.id} server={server} />
        ))}
      </ul>
      {more}
    </Card>
  );
}
