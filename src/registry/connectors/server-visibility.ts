import { Injectable } from '@nestjs/common';
import { HOST, McpCaller } from '../../core/common/caller';
import { ChangeFeed } from '../../core/events/change-feed';
import { EventBus } from '../../core/events/event-bus';
import { type EventAudience, McpEvent } from '../../core/events/public-events';
import { TenantCache } from '../../core/events/tenant-cache';
import { TenantWatchers } from '../../core/events/tenant-watchers';
import { hasRole } from '../../core/tenancy/roles';
import { McpServerRepository } from '../servers/mcp-server.repository';
import { isAmong, isShownTo, mayUse } from '../servers/server-access';
import { McpServerAccess } from '../servers/server-definition';
import { Server, isPersonal, listedAs } from '../servers/server.entity';
import { ServerDirectory } from './server-directory';

interface TenantServers {
  /** By id. A connector that is listed for all tenants is also under the id of the host's copy, which its events carry. */
  byId: Map<string, Server>;
  /** By name, who may use each server that is not for everyone, or was not when it was deleted. */
  limited: Map<string, McpServerAccess>;
}

/** Hides a server's calls, approvals, rules and events from the callers who may not use it. */
@Injectable()
export class ServerVisibility {
  private readonly tenants: TenantCache<TenantServers>;

  constructor(
    directory: ServerDirectory,
    repository: McpServerRepository,
    private readonly feed: ChangeFeed,
    watchers: TenantWatchers,
    events: EventBus,
  ) {
    this.tenants = new TenantCache(events, ['server.changed'], async (tenantId) => {
      const { servers, withdrawn } = await directory.peek(tenantId);
      const removed = await repository.listRemovedAccess(tenantId);
      const limited = new Map(removed.map(({ name, access }) => [name, access]));
      for (const { name, definition } of [...servers, ...withdrawn].filter(
        (it) => !isPersonal(it),
      )) {
        if (definition.access) limited.set(name, definition.access);
        else limited.delete(name);
      }
      const ids = servers.flatMap((it) =>
        [it.id, listedAs(it).serverId].map((id) => [id, it] as const),
      );
      return { byId: new Map(ids), limited };
    });
    watchers.screenWith(async (tenantId) => {
      const servers = await this.tenants.get(tenantId);
      return (caller, event, fields) => {
        const { limitedTo, isPersonal: isOnPersonalServer } = fields as EventAudience;
        if (isOnPersonalServer) return event;
        if (event.type !== 'server.changed') return asSeenBy(caller, event, servers);
        // This event carries its own audience, since its server may have been deleted.
        const mayHear =
          hasRole(caller, 'admin') || (limitedTo?.some((it) => isAmong(caller, it)) ?? true);
        return mayHear ? event : undefined;
      };
    });
  }

  /** The names of the servers whose calls, approvals and rules are hidden from this caller. */
  async hiddenFrom(caller: McpCaller): Promise<string[]> {
    if (hasRole(caller, 'admin')) return [];
    await this.feed.whenCurrent();
    const { limited } = await this.tenants.get(caller.tenantId);
    return [...limited].filter(([, access]) => !isAmong(caller, access)).map(([name]) => name);
  }
}

function asSeenBy(
  caller: McpCaller,
  event: McpEvent,
  { byId, limited }: TenantServers,
): McpEvent | undefined {
  if ('serverId' in event) {
    const server = byId.get(event.serverId);
    if (!server || !(mayUse(caller, server) || isShownTo(caller, server))) return undefined;
    if (event.tenantId !== HOST) return event;
    return server.definition.enabled
      ? { ...event, tenantId: server.tenantId, serverId: server.id }
      : undefined;
  }
  if (!('tool' in event) || event.userId === caller.userId || hasRole(caller, 'admin'))
    return event;
  const isHidden = [...limited].some(
    ([name, access]) =>
      ('server' in event && event.server !== null
        ? event.server === name
        : event.tool.startsWith(`${name}_`)) && !isAmong(caller, access),
  );
  return isHidden ? undefined : event;
}
