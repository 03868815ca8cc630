import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { MINUTE } from '../../../core/common/duration';
import { McpCatalogError, shuttingDown } from '../../../core/common/errors';
import { EventBus } from '../../../core/events/event-bus';
import { MemoryBudget } from '../../../core/memory/memory-budget';
import { REMOTE_SERVERS_OFF, Settings } from '../../../core/options/settings';
import { OutboundHttp } from '../../../core/outbound/outbound-http';
import { Credentials, type OwnerCredentials } from '../../../registry/credentials/credentials';
import type { ResolvedEndpoint } from '../../../registry/credentials/resolved-endpoint';
import type { ConnectionTarget } from '../connection';
import { StoredSessions } from '../stored/stored-sessions';
import { Endpoint } from '../transport/endpoint';
import { Availability } from './availability';
import { CredentialWatch } from './credential-watch';
import { RotationAnnouncer } from './rotation-announcer';
import { ServerChannels } from './server-channels';
import { UserSessionLimits } from './user-session-limits';

/** Puts together the parts of one connection: its credentials, its endpoint and its channels. */
@Injectable()
export class ChannelsFactory {
  private readonly olderOrigins = new LRUCache<string, true>({ max: 1000, ttl: MINUTE });
  private closed = false;

  constructor(
    private readonly settings: Settings,
    private readonly outbound: OutboundHttp,
    private readonly credentials: Credentials,
    private readonly events: EventBus,
    private readonly userSessions: UserSessionLimits,
    private readonly rotations: RotationAnnouncer,
    private readonly memory: MemoryBudget,
    private readonly stored: StoredSessions,
  ) {}

  /** Opens nothing. `onUnusable` is called if the connection's credentials are taken away. */
  create({ server, owner, dialect }: ConnectionTarget, onUnusable?: () => void): ServerChannels {
    const { maxResponseBytes, connectionTimeout: timeout } = this.settings;
    // A copy, so that the connection does not keep a whole catalog in memory.
    const target = { server, owner, dialect };
    const sources = this.credentials.of(server, owner);
    const credentials: CredentialWatch = new CredentialWatch(
      { ...sources, resolve: () => this.resolve(sources) },
      timeout,
      {
        onSessionsOutdated: () => channels.startOver(),
        onRead: (resolved) => endpoint.update(resolved),
        onRotated: (endsSessions) => this.rotations.announce(target, endsSessions),
        onRemoved: () => {
          if (!channels.main.sessions.retired) {
            channels.main.follower.announceAll();
            onUnusable?.();
          }
          this.rotations.announce(target, true);
        },
      },
    );
    const readSecrets = (endsSessions: boolean) => credentials.read({ endsSessions });
    const endpoint = new Endpoint(
      this.outbound,
      this.memory.of(server.tenantId),
      maxResponseBytes,
      readSecrets,
      sources.authorizer,
    );
    const plan = {
      endpoint,
      credentials,
      identify: sources.identify,
      transport: server.definition.transport,
      remembered: dialect,
      olderOrigins: this.olderOrigins,
      timeout,
      availability: new Availability(),
      handshakePause: new Availability(),
      toolChanges: 0,
    };
    const channels: ServerChannels = new ServerChannels(
      target,
      plan,
      this.userSessions,
      this.events,
      this.stored,
    );
    return channels;
  }

  /** From now on, a new connection fails before it reads a secret or opens a socket. */
  close(): void {
    this.closed = true;
  }

  private async resolve(credentials: OwnerCredentials): Promise<ResolvedEndpoint> {
    if (this.closed) throw shuttingDown();
    if (this.settings.enabled) return credentials.resolve();
    throw new McpCatalogError('server_disabled', REMOTE_SERVERS_OFF);
  }
}
