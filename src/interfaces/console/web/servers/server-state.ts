import type { McpServerState } from '../../../../core/common/mcp-types';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { useApi } from '../api/queries';
import { useCan, useSeesServers } from '../shell/caller';
import { useFeatures } from '../shell/features';
import type { Looks, Tone } from '../ui/badge';
import { PERSONAL, type ServerKind } from './server-routes';

export const SERVER_STATES: Looks<McpServerState> = {
  ready: ['Ready', 'success'],
  pending: ['Connecting', 'info'],
  stale: ['Stale', 'warning'],
  needs_authorization: ['Needs sign-in', 'warning'],
  unreachable: ['Unreachable', 'danger'],
  misconfigured: ['Misconfigured', 'danger'],
  disabled: ['Disabled', 'neutral'],
};

export type WithStatus = Pick<McpServer, 'status' | 'oauthEnabled'>;

/** One state covers both a missing sign-in and a missing key. */
export function stateOf({ status, oauthEnabled }: WithStatus): [label: string, tone: Tone] {
  const needsKey = status.state === 'needs_authorization' && !oauthEnabled;
  return needsKey ? ['Needs a key', 'warning'] : SERVER_STATES[status.state];
}

/** The routes whose answers a change to a server changes. */
export const SERVER_ROUTES = ['mcp-servers', 'connectors', 'my', 'personal-servers', 'tools'];

export const needsAttention = ({ status }: McpServer) =>
  ['warning', 'danger'].includes(SERVER_STATES[status.state][1]);

export const useServers = (isWanted = true) =>
  useApi<McpServer[]>('mcp-servers', { enabled: useSeesServers() && isWanted });

export function useMyServers() {
  const needs = [useFeatures().personalServers, useSeesServers(), useCan()('agent')];
  return useApi<McpServer[]>(PERSONAL.api, { enabled: needs.every(Boolean) });
}

export const useServer = (kind: ServerKind, name: string) =>
  useApi<McpServer>(`${kind.api}/${name}`);

/** Without the tool that the catalog adds to a server to read its resources. */
export const ownToolCount = (servers: McpServer[]) =>
  servers.reduce((sum, { status }) => sum + status.toolCount, 0);

/** The options of a select that filters by server. */
export const serverOptions = (names: string[] = []): Record<string, string> => ({
  '': 'All servers',
  ...Object.fromEntries(names.map((name) => [name, name])),
});

export const useServerOptions = () => serverOptions(useServers().data?.map(({ name }) => name));
