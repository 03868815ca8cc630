import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError, noSuch } from '../../core/common/errors';
import { requireRole } from '../../core/tenancy/roles';

/** The server, or `not_found`. */
export function requireServer<Found>(name: string, server: Found | undefined): Found {
  if (server) return server;
  throw noSuch('server', name);
}

/** Refuses a caller who is confined to a toolset, since a definition reveals more than the toolset's tools. */
export function requireWholeView(caller: McpCaller): void {
  requireRole(caller, 'reader');
  if (caller.toolset === undefined) return;
  throw new McpCatalogError('forbidden', 'A caller confined to a toolset cannot see servers.');
}
