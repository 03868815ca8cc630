import type { McpCaller } from '../../core/common/caller';
import { copyJson } from '../../core/common/json/json';
import { hasRole } from '../../core/tenancy/roles';
import { maskedEndpoint } from './endpoint-masks';
import { isConnectorKey } from './rules/key-space';
import {
  DEFAULTS,
  KEY_FIELDS,
  KEY_MAPS,
  MASK,
  type McpServer,
  type McpServerDefinition,
  type McpServerStatus,
} from './server-definition';
import { Server, isPersonal } from './server.entity';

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
    connector: server.connector ? name : null,
    userId: isPersonal(server) ? server.userId : null,
    ...maskedDefinition(caller, server),
    version,
    createdAt: server.createdAt.toISOString(),
    updatedAt: server.updatedAt.toISOString(),
    status,
  };
}

export function maskedDefinition(caller: McpCaller, server: Server): McpServerDefinition {
  const isOwnPersonal = isPersonal(server) && server.userId === caller.userId;
  const definition = isOwnPersonal ? server.definition : definitionForAdmins(server);
  return {
    // The defaults come first for the order of the fields, which the database does not keep.
    ...copyJson(Object.assign({ endpoint: '' }, DEFAULTS, definition)),
    ...(!isOwnPersonal &&
      !hasRole(caller, 'admin') && { endpoint: maskedEndpoint(definition.endpoint) }),
    headers: Object.fromEntries(Object.keys(definition.headers).map((header) => [header, MASK])),
  };
}

/** A definition without what belongs to the host or to one user: keys, and a token in the endpoint. */
export function definitionForAdmins(server: Server): McpServerDefinition {
  if (!server.connector && !isPersonal(server)) return server.definition;
  const shown = { ...server.definition, endpoint: maskedEndpoint(server.definition.endpoint) };
  for (const map of KEY_MAPS) {
    shown[map] = Object.fromEntries(
      Object.entries(shown[map]).filter(([, key]) => !isConnectorKey(key)),
    );
  }
  for (const field of KEY_FIELDS) if (isConnectorKey(shown[field] ?? '')) shown[field] = null;
  return shown;
}
