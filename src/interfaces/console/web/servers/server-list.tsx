import type { McpServer } from '../../../../registry/servers/server-definition';
import { useFilters } from '../shell/router';
import { Badge, StateBadge, optionsOf } from '../ui/badge';
import { Card } from '../ui/card';
import { NoMatch } from '../ui/empty';
import { FilterSelect, SearchBox } from '../ui/filters';
import { formatCount, matches } from '../ui/format';
import { Stats } from '../ui/stats';
import { type Column, LongTable } from '../ui/table';
import { RelativeTime } from '../ui/time';
import { inFormTerms } from './form-terms';
import { hrefOf } from './server-routes';
import { SERVER_STATES, needsAttention, ownToolCount, stateOf } from './server-state';

const COLUMNS: Column<McpServer>[] = [
  {
    title: 'Server',
    kind: 'main',
    cell: (server) => <Summary server={server} />,
  },
  { title: 'State', cell: (server) => <StateBadge look={stateOf(server)} /> },
  { title: 'Tools', kind: 'number', cell: ({ status }) => status.toolCount },
  { title: 'Approval', cell: (server) => (server.requiresApproval ? 'Required' : 'Not required') },
  {
    title: 'Listed',
    cell: ({ status }) =>
      status.lastListedAt ? <RelativeTime at={status.lastListedAt} /> : 'Never',
  },
];

function Summary({ server }: { server: McpServer }) {
  const { name, endpoint, description, connector, access, status } = server;
  return (
    <>
      <div class="row">
        <a class="name" href={hrefOf(server)}>
          {name}
        </a>
        {connector && <Badge>Connector</Badge>}
        {access && <Badge>Limited access</Badge>}
      </div>
      <p class="muted small clamp">{connector ? description : endpoint}</p>
      {status.error && (
        <p class={`small toned ${stateOf(server)[1]}`}>{inFormTerms(status.error)}</p>
      )}
      {status.warnings.length > 0 && (
        <p class="small toned warning clamp">{inFormTerms(status.warnings.join(' '))}</p>
      )}
    </>
  );
}

export function ServerList({ servers }: { servers: McpServer[] }) {
  const { filters, bind } = useFilters();
  const troubled = servers.filter(needsAttention);
  const ready = servers.filter(({ status }) => status.state === 'ready');
  const shown = [...troubled, ...servers.filter((server) => !needsAttention(server))].filter(
    ({ name, endpoint, description, status }) =>
      matches(filters.q, name, endpoint, description) &&
      (filters.state ?? status.state) === status.state,
  );
  return (
    <>
      <Stats
        stats={[
          { label: 'Servers', value: formatCount(servers.length) },
          { label: 'Ready', value: formatCount(ready.length) },
          {
            label: 'Need attention',
            value: formatCount(troubled.length),
            tone: troubled.length > 0 ? 'warning' : undefined,
          },
          { label: 'Tools from servers', value: formatCount(ownToolCount(servers)) },
        ]}
      />
      <div class="filters">
        <SearchBox label="Search servers" {...bind('q')} />
        <FilterSelect
          label="State"
          options={{
            '': 'All states',
            ...optionsOf(SERVER_STATES),
            needs_authorization: 'Needs sign-in or key',
          }}
          {...bind('state')}
        />
      </div>
      <Card flush>
        <LongTable columns={COLUMNS} rows={shown} keyOf={({ id }) => id} empty={<NoMatch />} />
      </Card>
    </>
  );
}
