import { HOST } from '../../core/common/caller';
import { isEnteredFor } from '../servers/rules/entered-values';
import { newServer } from '../servers/server-changes';
import { McpServerDefinition } from '../servers/server-definition';
import { Installation, Server, fieldsOf, tenantServerKey } from '../servers/server.entity';
import { Connector, idFrom } from './connector';
import { tightened } from './connector-settings';

/** A tenant's server from a connector, before the tenant has changed anything. */
export function newInstallation(tenantId: string, connector: Connector): Server {
  const { name, definition, installed, reach, deployedAt } = connector;
  const server = {
    ...fieldsOf(newServer(tenantServerKey(tenantId, name), definition)),
    connector: installationOf(connector, { settings: {}, keys: {}, isChosen: !installed }),
  };
  if (!installed) return server;
  // Every tenant has this one without a row, so replicas must agree on its ids.
  const id = idFrom(tenantId, name);
  const at = new Date(deployedAt);
  return { ...server, id, connectionId: idFrom(id, reach), createdAt: at, updatedAt: at };
}

/**
 * The host's copy of a connector. Its `userId` holds the connector's `reach`, so that the copies of
 * an old and a new deploy have different keys and can both be stored.
 */
export function sharedCopyOf(connector: Connector, definition: McpServerDefinition): Server {
  const { name, reach } = connector;
  const id = idFrom(HOST, name, reach);
  const server = fieldsOf(newServer({ tenantId: HOST, userId: reach, name }, definition));
  return {
    ...server,
    id,
    connectionId: id,
    connector: installationOf(connector, { settings: {}, keys: {}, isChosen: false }),
  };
}

/** A stored installation as the connector is now. It is the same object if the connector has not changed. */
export function upToDate(row: Server, connector: Connector): Server {
  if (!row.connector || row.connector.revision === connector.revision) return row;
  const definition = definitionOf(connector, row.connector);
  const keepsConnection =
    row.connector.reach === connector.reach && row.definition.enabled === definition.enabled;
  return {
    ...fieldsOf(row),
    definition,
    connector: installationOf(connector, row.connector),
    connectionId: keepsConnection ? row.connectionId : idFrom(row.connectionId, connector.revision),
    version: row.version + 1,
    updatedAt: new Date(connector.deployedAt),
  };
}

/** The connector's definition, with a tenant's settings and the keys that it entered for the present origin. */
export function definitionOf(
  connector: Connector,
  { settings, keys }: Pick<Installation, 'settings' | 'keys'>,
): McpServerDefinition {
  const { definition, tenantHeaders } = connector;
  const byHeader = new Map(Object.entries(keys));
  const entered = tenantHeaders
    .map((header) => [header, byHeader.get(header.toLowerCase()) ?? ''] as const)
    .filter(([, key]) => isEnteredFor(key, definition.endpoint));
  return {
    ...tightened(definition, settings),
    headerConfigurationKeys: {
      ...definition.headerConfigurationKeys,
      ...Object.fromEntries(entered),
    },
  };
}

/** The headers for which a connector's tenant has yet to enter a value. */
export function missingTenantHeaders({ connector, definition }: Server): string[] {
  return (
    connector?.tenantHeaders.filter(
      (name) => !Object.hasOwn(definition.headerConfigurationKeys, name),
    ) ?? []
  );
}

function installationOf(
  { definition, tenantHeaders, revision, reach, deployedAt, sharedCopy }: Connector,
  { settings, keys, isChosen }: Pick<Installation, 'settings' | 'keys' | 'isChosen'>,
): Installation {
  const { requiresApproval, approvers } = definition;
  return {
    settings,
    keys,
    isChosen,
    tenantHeaders,
    demandsApprovers: requiresApproval && approvers !== 'Operator' && approvers !== 'Requester',
    revision,
    reach,
    deployedAt,
    sharedId: sharedCopy?.id ?? null,
  };
}
