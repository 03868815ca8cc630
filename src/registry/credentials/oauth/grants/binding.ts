import { contentHash } from '../../../../core/common/json/json';
import type { Server } from '../../../servers/server.entity';

/** Changes exactly when what was granted for the old definition must not serve the new one. */
export function bindingOf({ definition }: Server): string {
  return contentHash([
    definition.endpoint,
    definition.oauthEnabled,
    definition.oauthAuthorizationMode,
    definition.oauthGrantOwner,
    definition.oauthClientId,
  ]);
}

/** The parameters `$1` to `$3` of `OF_SERVER`. */
export function keyOf(server: Server): [tenantId: string, serverId: string, binding: string] {
  return [server.tenantId, server.id, bindingOf(server)];
}

export const OF_SERVER = 'tenant_id = $1 AND server_id = $2 AND binding = $3';
