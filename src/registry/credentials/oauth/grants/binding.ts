import { contentHash } from '../../../../core/common/json/json';
import { PROVIDER_FIELDS } from '../../../servers/server-definition';
import type { Server } from '../../../servers/server.entity';

/** A hash of the fields that a sign-in was given for. When one changes, the sign-in must not be used. */
export function bindingOf({ definition }: Server): string {
  const provider = PROVIDER_FIELDS.map((field) => definition[field]);
  return contentHash([
    definition.endpoint,
    definition.oauthEnabled,
    definition.oauthAuthorizationMode,
    definition.oauthGrantOwner,
    definition.oauthClientId,
    // Only where one is set, since sign-ins are stored under hashes that were made without them.
    ...(provider.some((value) => value !== null) ? provider : []),
  ]);
}

/** Picks out the OAuth rows that belong to a server as it is now defined. */
export function rowsOf(server: Server) {
  return { tenantId: server.tenantId, serverId: server.id, binding: bindingOf(server) };
}

/** The values of `rowsOf` as a list: the parameters of `OF_SERVER`, and the start of a seal's context. */
export function keyOf(server: Server): [tenantId: string, serverId: string, binding: string] {
  return [server.tenantId, server.id, bindingOf(server)];
}

export const OF_SERVER = 'tenant_id = $1 AND server_id = $2 AND binding = $3';
