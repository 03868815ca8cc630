import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { McpCaller } from '../../../core/common/caller';
import { Groups } from '../../../core/common/collections';
import { TENANT_OWNER } from '../../../core/common/credential-owner';
import { MINUTE } from '../../../core/common/duration';
import { contentHash } from '../../../core/common/json/json';
import { EventBus } from '../../../core/events/event-bus';
import { Settings } from '../../../core/options/settings';
import { OutboundHttp } from '../../../core/outbound/outbound-http';
import { PeriodicTasks } from '../../../core/schedule/periodic-tasks';
import { hasSecrets } from '../../../registry/servers/secret-changes';
import { type Server, listedAs } from '../../../registry/servers/server.entity';
import type { Connection, ConnectionTarget, SessionUser } from '../connection';
import { RemoteConnection } from '../remote-connection';
import { ConnectionPlan } from '../sessions/session-keeper';
import { HttpTransport, type SavedTransport } from '../transport/http-transport';
import { ChannelsFactory } from './channels-factory';
import type { ServerChannels } from './server-channels';

export const MAX_CONNECTIONS = 20_000;
const SHORTEST_IDLE_LIFE = 10 * MINUTE;
/** For how long after a server has changed a request may still arrive with its old definition. */
const OUTDATED_TARGET_LIFE = MINUTE;

/** This replica's connections, one for each server and owner of credentials. */
@Injectable()
export class ConnectionPool {
  private readonly connections = new LRUCache<string, ServerChannels>({
    max: MAX_CONNECTIONS,
    dispose: (connection) => this.release(connection),
  });
  private readonly byServer = new Groups<ServerChannels>();
  /**
   * For each server that has just changed, its new connection id, or null if it may not be reached.
   */
  private readonly recentChanges = new LRUCache<string, { connectionId: string | null }>({
    max: MAX_CONNECTIONS,
    ttl: OUTDATED_TARGET_LIFE,
  });
  private closed = false;

  constructor(
    private readonly factory: ChannelsFactory,
    settings: Settings,
    private readonly outbound: OutboundHttp,
    events: EventBus,
    tasks: PeriodicTasks,
  ) {
    this.followChanges(events);
    const interval = Math.max(2 * settings.refreshInterval, SHORTEST_IDLE_LIFE);
    tasks.start({ name: 'unused-connections', interval, run: () => this.closeUnused() });
    outbound.beforeShutdown(() => this.close());
  }

  /**
   * Cheap, and opens nothing: a connection connects when it is first used. Whatever is done for a
   * user must name that user, or it runs in discovery's session.
   */
  get(target: ConnectionTarget, caller?: McpCaller): Connection {
    const channels = this.channelsOf(target);
    return new RemoteConnection(
      channels,
      caller && sessionUserOf(caller, target.server, channels.plan),
    );
  }

  /**
   * Gets a socket ready for a call that is about to come, and says whether the server is one that
   * is worth it. A plain http server is taken to be near, where a new socket costs next to nothing.
   */
  warm({ server }: ConnectionTarget): boolean {
    const { endpoint } = server.definition;
    return /^https:/i.test(endpoint) && this.outbound.warm(new URL(endpoint).origin);
  }

  /** The servers from which this replica is receiving notifications of changed tools. */
  followed(): ConnectionTarget[] {
    return [...this.connections.values()]
      .filter(({ main }) => main.sessions.current?.profile.capabilities.tools?.listChanged)
      .map(({ target }) => target);
  }

  /** Lists a server's tools over a connection that is closed again at once. */
  probe(server: Server): ReturnType<Connection['discover']> {
    const channels = this.unpooled({ server, owner: TENANT_OWNER, dialect: null });
    return new RemoteConnection(channels).discover();
  }

  /** Takes over the GET stream of a stored session from a replica that is stopping. */
  attend(target: ConnectionTarget, user: SessionUser, idleFor: number): Promise<void> {
    return this.channelsOf(target).attend(user, idleFor);
  }

  /** Sends the DELETE for a stored session that no replica is in. */
  async deleteSession(
    target: ConnectionTarget,
    user: SessionUser,
    saved: SavedTransport,
  ): Promise<void> {
    const { plan } = this.connections.peek(keyOf(target)) ?? this.unpooled(target);
    await plan.credentials.beforeRequest();
    const identity = await plan.identify?.(user.caller);
    await new HttpTransport(plan.endpoint, 'streamable-http', identity)
      .restore(saved)
      .deleteSession();
  }

  private followChanges(events: EventBus): void {
    events.on('secrets.changed', ({ serverIds }) => {
      for (const id of serverIds) readSecretsAgain(this.byServer.of(id), true);
    });
    events.on('secret.rotated', ({ serverId, owner, endsSessions }, local) => {
      const others = [...this.byServer.of(serverId)].filter(
        ({ target }) => !local || target.owner.id !== owner || target.server.id !== serverId,
      );
      readSecretsAgain(others, endsSessions);
    });
    events.on('tools.changed', ({ serverId, owner }, local) => {
      for (const connection of this.byServer.of(serverId)) {
        const { server, owner: own } = connection.target;
        if (own.id === owner) connection.onCatalogChanged(local && server.id === serverId);
      }
    });
    events.on('server.changed', ({ serverId, connectionId }) => {
      this.recentChanges.set(serverId, { connectionId });
      this.retire(this.byServer.of(serverId), ({ server }) => server.connectionId !== connectionId);
    });
    events.on('grant.changed', ({ serverId, owner }) => {
      this.retire(this.byServer.of(serverId), (target) => target.owner.id === owner);
    });
    events.on('tenant.removed', ({ tenantId }) => {
      this.retire(this.connections.values(), ({ server }) => server.tenantId === tenantId);
    });
    // A token held in memory may belong to a sign-in whose removal we missed.
    events.on('cache.reset', () => {
      this.retire(this.connections.values(), ({ server }) => server.definition.oauthEnabled);
      readSecretsAgain(this.connections.values(), true);
    });
  }

  private channelsOf(target: ConnectionTarget): ServerChannels {
    const key = keyOf(target);
    const known = this.connections.get(key);
    if (known && !hasNewScope(target.server, known.target.server)) {
      known.used = true;
      return known;
    }

    const { id, connectionId } = target.server;
    const change = this.recentChanges.get(id);
    if (this.closed || (change && change.connectionId !== connectionId))
      return this.unpooled(target);
    const connection = this.factory.create(target, () => this.connections.delete(key));
    this.connections.set(key, connection);
    for (const named of idsOf(target)) this.byServer.add(named, connection);
    return connection;
  }

  private unpooled(target: ConnectionTarget): ServerChannels {
    const connection = this.factory.create(target);
    connection.retire();
    return connection;
  }

  private retire(
    among: Iterable<ServerChannels>,
    isOutdated: (target: ConnectionTarget) => boolean,
  ): void {
    const outdated = [...among].filter(({ target }) => isOutdated(target));
    for (const { target } of outdated) this.connections.delete(keyOf(target));
  }

  private release(connection: ServerChannels): void {
    for (const id of idsOf(connection.target)) this.byServer.delete(id, connection);
    if (this.closed) connection.close();
    else connection.retire();
  }

  /**
   * Closes the connections that nobody has used since the last run. That includes those to a server
   * whose change this replica missed.
   */
  private closeUnused(): void {
    for (const connection of Array.from(this.connections.values())) {
      if (!connection.used && connection.isIdle) this.connections.delete(keyOf(connection.target));
      connection.used = false;
    }
  }

  private close(): void {
    this.closed = true;
    this.factory.close();
    this.connections.clear();
  }
}

function readSecretsAgain(among: Iterable<ServerChannels>, endsSessions: boolean): void {
  for (const { target, plan } of among) {
    if (!hasSecrets(target.server)) continue;
    // After a failure, the connection tries again before its next request.
    plan.credentials.read({ endsSessions, isAnnounced: true }).catch(() => {});
  }
}

function keyOf({ server, owner }: ConnectionTarget): string {
  return server.connectionId + owner.id;
}

/**
 * Whether `sessionScope` has changed, which ends the old sessions. The versions are compared so
 * that a request with an older definition cannot change it back.
 */
function hasNewScope(server: Server, known: Server): boolean {
  return (
    server.version > known.version &&
    server.definition.sessionScope !== known.definition.sessionScope
  );
}

/**
 * Undefined where users share discovery's session. If a connector sends identity headers, callers
 * who differ in anything that those may name get separate sessions.
 */
function sessionUserOf(
  caller: McpCaller,
  { definition }: Server,
  { identify }: ConnectionPlan,
): SessionUser | undefined {
  const { userId, role, groups, toolset } = caller;
  if (identify) return { key: contentHash([userId, role, groups ?? [], toolset ?? null]), caller };
  return definition.sessionScope === 'Shared' ? undefined : { key: userId, caller };
}

/** The ids under which events name a connection's server: its own, and that of a shared listing. */
function idsOf({ server }: ConnectionTarget): string[] {
  return [server.id, listedAs(server).serverId];
}
