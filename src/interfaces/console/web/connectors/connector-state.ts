import type { McpServer } from '../../../../registry/servers/server-definition';
import type { McpConnector } from '../../../../remote/management/mcp-connectors.service';
import { useApi } from '../api/queries';
import { enteredNames } from '../keys/entered-keys';

export const useConnectors = (enabled = true) => useApi<McpConnector[]>('connectors', { enabled });

/** The gallery's entry for a server that is a connector. */
export function useConnectorOf(server?: McpServer): McpConnector | undefined {
  return useConnectors(!!server?.connector).data?.find(({ name }) => name === server?.connector);
}

/** What people know a server as. */
export const useServerTitle = (server?: McpServer) => useConnectorOf(server)?.title ?? server?.name;

export const hasKeyFor = (server: McpServer, header: string) =>
  enteredNames(server.headerConfigurationKeys).some(
    (name) => name.toLowerCase() === header.toLowerCase(),
  );

export const hasTenantKeys = ({ tenantHeaders }: McpConnector, server: McpServer) =>
  tenantHeaders.every((header) => hasKeyFor(server, header));
