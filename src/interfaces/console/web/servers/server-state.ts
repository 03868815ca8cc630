import type { McpServerState } from '../../../../core/common/mcp-types';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { useApi } from '../api/queries';
import { useSeesServers } from '../shell/caller';
import type { Looks } from '../ui/badge';

export const SERVER_STATES: Looks<McpServerState> = {
  ready: ['Ready', 'success'],
  pending: ['Connecting', 'info'],
  stale: ['Stale', 'warning'],
  needs_authorization: ['Needs sign-in', 'warning'],
  unreachable: ['Unreachable', 'danger'],
  misconfigured: ['Misconfigured', 'danger'],
  disabled: ['Disabled', 'neutral'],
};

/** The routes whose answers a change to a server changes. */
export const SERVER_ROUTES = ['mcp-servers', 'tools'];

export const needsAttention = ({ status }: McpServer) =>
  ['warning', 'danger'].includes(SERVER_STATES[status.state][1]);

export const useServers = () => useApi<McpServer[]>('mcp-servers', { enabled: useSeesServers() });

export const useServer = (name: string) => useApi<McpServer>(`mcp-servers/${name}`);

/** Without the tool that the catalog adds to a server to read its resources. */
export const ownToolCount = (servers: McpServer[]) =>
  servers.reduce((sum, { status }) => sum + status.toolCount, 0);

/** The options of a select that filters by server. */
export const serverOptions = (names: string[] = []): Record<string, string> => ({
  '': 'All servers',
  ...Object.fromEntries(names.map((name) => [name, name])),
});

export const useServerOptions = () => serverOptions(useServers().data?.map(({ name }) => name));
