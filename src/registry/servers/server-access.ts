import type { McpCaller } from '../../core/common/caller';
import { entryOf } from '../../core/common/collections';
import { McpCatalogError, noSuch } from '../../core/common/errors';
import { REMOTE_SERVERS_OFF, Settings } from '../../core/options/settings';
import { hasRole, requireRole } from '../../core/tenancy/roles';
import { McpServerAccess } from './server-definition';
import { Server, isPersonal } from './server.entity';

type User = Pick<McpCaller, 'userId' | 'groups'>;

const members = new WeakMap<McpServerAccess, Record<keyof McpServerAccess, Set<string>>>();

/** Whether a server of the caller's tenant is theirs to use. No role makes a difference. */
export function mayUse(caller: User, server: Server): boolean {
  return isAmong(caller, audienceOf(server));
}

/** Who may use a server. Null is everyone in its tenant. */
export function audienceOf(server: Server): McpServerAccess | null {
  return isPersonal(server) ? { users: [server.userId], groups: [] } : server.definition.access;
}

export function isAmong({ userId, groups = [] }: User, audience: McpServerAccess | null): boolean {
  if (!audience) return true;
  if (audience.groups.length === 0 && audience.users.length === 1)
    return audience.users[0] === userId;
  const named = entryOf(members, audience, () => ({
    users: new Set(audience.users),
    groups: new Set(audience.groups),
  }));
  return named.users.has(userId) || groups.some((group) => named.groups.has(group));
}

/** Whether it is among the tenant's servers as this caller is shown them. An admin manages them all. */
export function isShownTo(caller: McpCaller, server: Server): boolean {
  return !isPersonal(server) && (hasRole(caller, 'admin') || mayUse(caller, server));
}

/** Leaves out each personal server whose name, or whose tools' names, a server of the tenant has. */
export function withoutClashes(servers: Server[]): Server[] {
  const shared = servers.filter((server) => !isPersonal(server));
  return servers.filter(
    (server) => !isPersonal(server) || !shared.some(({ name }) => namesClash(name, server.name)),
  );
}

/** Whether the names of two servers' tools could be mistaken for each other. */
export function namesClash(a: string, b: string): boolean {
  const [shorter, longer] = a.length < b.length ? [a, b] : [b, a];
  return (longer[shorter.length] ?? '_') === '_' && longer.startsWith(shorter);
}

/** Why the host's options keep this server from being reached, if they do. */
export function switchedOffByHost(server: Server, settings: Settings): string | undefined {
  if (!settings.enabled) return REMOTE_SERVERS_OFF;
  if (server.connector) return undefined;
  if (!settings.customServers) return ONLY_CONNECTORS;
  return isPersonal(server) && !settings.personalServers ? NO_PERSONAL_SERVERS : undefined;
}

export const ONLY_CONNECTORS = 'This application allows only the connectors in its gallery.';
export const NO_PERSONAL_SERVERS = 'This application does not allow personal servers.';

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
