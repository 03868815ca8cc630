import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Groups } from '../../../core/common/collections';
import { TENANT_OWNER } from '../../../core/common/credential-owner';
import { MINUTE, timerDelay } from '../../../core/common/duration';
import { McpCatalogError, shuttingDown } from '../../../core/common/errors';
import { EventBus } from '../../../core/events/event-bus';
import { REMOTE_SERVERS_OFF, Settings } from '../../../core/options/settings';
import { OutboundHttp } from '../../../core/outbound/outbound-http';
import { Credentials, type OwnerCredentials } from '../../../registry/credentials/credentials';
import type { ResolvedEndpoint } from '../../../registry/credentials/resolved-endpoint';
import { SecretChanges, hasSecrets } from '../../../registry/servers/secret-changes';
import type { Server } from '../../../registry/servers/server.entity';
import type { Connection, ConnectionTarget } from '../connection';
import { RemoteConnection } from '../remote-connection';
import { Endpoint } from '../transport/endpoint';
import { Availability } from './availability';
import { watchCredentials } from './credential-watch';
import { ServerChannels } from './server-channels';
import { UserSessionLimits } from './user-session-limits';

export const MAX_CONNECTIONS = 20_000;
const SHORTEST_IDLE_LIFE = 10 * MINUTE;
/** For how long after a change somebody may still come with the server as it was before. */
const OUTDATED_TARGET_LIFE = MINUTE;

/** This replica's connections, one for each server and owner of credentials. */
@Injectable()
export class ConnectionPool {
  private readonly connections = new LRUCache<string, ServerChannels>({
    max: MAX_CONNECTIONS,
    dispose: (connection) => this.release(connection),
  });
  private readonly byServer = new Groups<ServerChannels>();
  /** From the id of a server to the one connection id that is valid. */
  private readonly recentChanges = new LRUCache<string, { connectionId: string | null }>({
    max: MAX_CONNECTIONS,
    ttl: OUTDATED_TARGET_LIFE,
  });
  private readonly olderOrigins = new LRUCache<string, true>({ max: 1000, ttl: MINUTE });
  /** Servers whose new secret we have just told of. One that is new at each read must not echo. */
  private readonly announced = new LRUCache<string, true>({ max: 1000, ttl: MINUTE });
  private readonly userSessions: UserSessionLimits;
  private readonly sweeper: NodeJS.Timeout;
  private closed = false;

  constructor(
    private readonly settings: Settings,
    private readonly outbound: OutboundHttp,
    private readonly credentials: Credentials,
    private readonly events: EventBus,
    private readonly secretChanges: SecretChanges,
  ) {
    this.userSessions = new UserSessionLimits(settings);
    events.on('secrets.changed', ({ serverIds }) => {
      for (const id of serverIds) this.readSecretsAgain(this.byServer.of(id));
    });
    events.on('tools.changed', ({ serverId, owner }) => {
      for (const connection of this.byServer.of(serverId)) {
        if (connection.target.owner.id === owner) connection.onCatalogChanged();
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
      this.readSecretsAgain(this.connections.values());
    });
    const idleLife = Math.max(2 * settings.refreshInterval, SHORTEST_IDLE_LIFE);
    this.sweeper = setInterval(() => this.sweep(), timerDelay(idleLife)).unref();
    outbound.beforeShutdown(() => this.close());
  }

  /**
   * Cheap, and opens nothing: a connection connects when it is first used. Whatever is done for a
   * user must name that user, or it runs in discovery's session.
   */
  get(target: ConnectionTarget, userId?: string): Connection {
    const isShared = target.server.definition.sessionScope === 'Shared';
    return new RemoteConnection(this.channelsOf(target), isShared ? undefined : userId);
  }

  /** The servers whose news of changed tools this replica is receiving. */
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
    const connection = this.create(target);
    this.connections.set(key, connection);
    this.byServer.add(id, connection);
    return connection;
  }

  private unpooled(target: ConnectionTarget): ServerChannels {
    const connection = this.create(target);
    connection.retire();
    return connection;
  }

  private create({ server, owner, dialect }: ConnectionTarget): ServerChannels {
    const { maxResponseBytes, connectionTimeout } = this.settings;
    const credentials = this.credentials.of(server, owner);
    const { authorizer } = credentials;
    const sources = { ...credentials, resolve: () => this.resolve(credentials) };
    const resolve = watchCredentials(sources, {
      onChanged: () => {
        connection.startOver();
        this.tellReplicas(server);
      },
      onRemoved: () => {
        this.giveUp(connection);
        this.tellReplicas(server);
      },
    });
    const endpoint = new Endpoint(this.outbound, maxResponseBytes, resolve, authorizer);
    const plan = {
      endpoint,
      transport: server.definition.transport,
      remembered: dialect,
      olderOrigins: this.olderOrigins,
      timeout: connectionTimeout,
      availability: new Availability(),
      toolChanges: 0,
    };
    const connection: ServerChannels = new ServerChannels(
      { server, owner, dialect },
      plan,
      this.userSessions,
      this.events,
    );
    return connection;
  }

  private tellReplicas(server: Server): void {
    if (this.announced.has(server.id)) return;
    this.announced.set(server.id, true);
    // If this fails, each replica finds out at its own next listing or refusal.
    this.secretChanges.announce([server]).catch(() => {});
  }

  private readSecretsAgain(among: Iterable<ServerChannels>): void {
    for (const connection of among) {
      if (!hasSecrets(connection.target.server)) continue;
      connection.plan.endpoint.reload().catch(() => this.giveUp(connection));
    }
  }

  /** Credentials that cannot be confirmed are not used any further. */
  private giveUp({ target, main }: ServerChannels): void {
    if (main.sessions.retired) return;
    main.follower.announceAll();
    this.connections.delete(keyOf(target));
  }

  private async resolve(credentials: OwnerCredentials): Promise<ResolvedEndpoint> {
    if (this.closed) throw shuttingDown();
    if (this.settings.enabled) return credentials.resolve();
    throw new McpCatalogError('server_disabled', REMOTE_SERVERS_OFF);
  }

  private retire(
    among: Iterable<ServerChannels>,
    isOutdated: (target: ConnectionTarget) => boolean,
  ): void {
    const outdated = [...among].filter(({ target }) => isOutdated(target));
    for (const { target } of outdated) this.connections.delete(keyOf(target));
  }

  private release(connection: ServerChannels): void {
    this.byServer.delete(connection.target.server.id, connection);
    if (this.closed) connection.close();
    else connection.retire();
  }

  /** Closes what nobody has used for a whole period, which also covers a change that we missed. */
  private sweep(): void {
    for (const connection of Array.from(this.connections.values())) {
      if (!connection.used && connection.isIdle) this.connections.delete(keyOf(connection.target));
      connection.used = false;
    }
  }

  private close(): void {
    this.closed = true;
    clearInterval(this.sweeper);
    this.userSessions.stop();
    this.connections.clear();
  }
}

function keyOf({ server, owner }: ConnectionTarget): string {
  return server.connectionId + owner.id;
}

/** The sessions and watches of the old scope must end, but not for a caller who is behind. */
function hasNewScope(server: Server, known: Server): boolean {
  return (
    server.version > known.version &&
    server.definition.sessionScope !== known.definition.sessionScope
  );
}
