import type { McpCaller } from '../../core/common/caller';
import { hasRole } from '../../core/tenancy/roles';
import { maskedEndpoint } from './endpoint-masks';
import {
  DEFAULTS,
  MASK,
  type McpServer,
  type McpServerDefinition,
  type McpServerStatus,
} from './server-definition';
import { Server } from './server.entity';

/** A server as the API shows it, without the values that this caller may not see. */
export function presentServer(
  caller: McpCaller,
  server: Server,
  status: McpServerStatus,
): McpServer {
  const { id, tenantId, name, version } = server;
  return {
    id,
    tenantId,
    name,
    ...maskedDefinition(caller, server),
    version,
    createdAt: server.createdAt.toISOString(),
    updatedAt: server.updatedAt.toISOString(),
    status,
  };
}

export function maskedDefinition(caller: McpCaller, { definition }: Server): McpServerDefinition {
  return {
    // Spread first for the order of its fields, which the database does not keep.
    ...Object.assign({ endpoint: '' }, DEFAULTS, structuredClone(definition)),
    ...(!hasRole(caller, 'admin') && { endpoint: maskedEndpoint(definition.endpoint) }),
    headers: Object.fromEntries(Object.keys(definition.headers).map((header) => [header, MASK])),
  };
}
