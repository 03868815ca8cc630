import { useQueries } from '@tanstack/preact-query';
import type { McpHeldTool } from '../../../../remote/pinning/pins.dto';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { request } from '../api/client';
import { refetch, useAction } from '../api/queries';
import { type ServerName, kindOf, routeOf } from '../servers/server-routes';
import { SERVER_ROUTES, useServers } from '../servers/server-state';
import { useCan } from '../shell/caller';
import type { Query } from '../ui/loaded';

export type Held = McpHeldTool & { server: ServerName };

/** A held tool leaves a warning on its server, unless it is in another user's own list. */
const mayHold = ({ pinTools, status, oauthGrantOwner, userHeaders }: McpServer) =>
  pinTools && (status.warnings.length > 0 || oauthGrantOwner === 'User' || userHeaders.length > 0);

export function useHeldOn(servers: McpServer[] | undefined): Query<Held[]> {
  const isAdmin = useCan()('admin');
  const asked = servers?.filter((it) => (isAdmin || kindOf(it).isPersonal) && mayHold(it)) ?? [];
  const results = useQueries({
    queries: asked.map((server) => ({
      queryKey: [...routeOf(server).split('/'), 'held-tools'],
      // An old answer would bring back cards for what has since been accepted.
      gcTime: 0,
      queryFn: async () => {
        const tools = await request<McpHeldTool[]>('GET', `${routeOf(server)}/held-tools`);
        return tools.map((tool) => ({ ...tool, server }));
      },
    })),
  });
  const held = results.flatMap(({ data }) => data ?? []);
  const isKnown = held.length > 0 || (servers && results.every(({ data }) => data));
  return {
    data: isKnown ? held : undefined,
    error: results.find(({ error }) => error)?.error ?? null,
    refetch: () => refetch('mcp-servers'),
  };
}

export function useHeldTools(): Query<Held[]> {
  const { data, error } = useServers();
  const held = useHeldOn(data);
  return { ...held, error: error ?? held.error };
}

/** Accepts these very versions of one server's tools. */
export function useAccept(server: ServerName, onAccepted: (tools: Held[]) => void) {
  return useAction(
    (tools: Held[]) => {
      const body = { versions: tools.map(({ version }) => version) };
      return request('POST', `${routeOf(server)}/held-tools/accept`, { body });
    },
    { changes: SERVER_ROUTES, onSuccess: (_, tools) => onAccepted(tools) },
  );
}
