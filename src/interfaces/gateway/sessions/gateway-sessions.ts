import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { McpCaller } from '../../../core/common/caller';
import { HOUR, MINUTE } from '../../../core/common/duration';
import { McpCatalogError } from '../../../core/common/errors';
import { contentHash } from '../../../core/common/json/json';
import type { McpLogMessage } from '../../../core/common/mcp-types';
import { Database, type Transaction } from '../../../core/database/database';
import { randomSecret } from '../../../core/encryption/sealing';
import { ChangeFeed } from '../../../core/events/change-feed';
import { EventBus } from '../../../core/events/event-bus';
import { PeriodicTasks } from '../../../core/schedule/periodic-tasks';
import {
  type GatewaySession,
  GatewaySessionRepository,
  MAX_SUBSCRIPTIONS,
} from './gateway-session.repository';

const CACHE = { max: 10_000, ttl: 10 * MINUTE };

declare module '../../../core/events/event-bus' {
  interface EventMap {
    'gateway.session.changed': { tenantId: string; sessionId: string };
  }
}

/**
 * Starts, finds and changes the sessions of gateway clients. They are stored, so that any replica
 * can serve them. The client holds a random token, and the row's id is a hash of that token and the
 * caller, so the token is useless to any other caller.
 */
@Injectable()
export class GatewaySessions {
  private readonly cache = new LRUCache<string, Promise<GatewaySession | undefined>>(CACHE);
  /**
   * Session ids by caller and token. Computing the hash for every call would cost more than the
   * rest of the look-up.
   */
  private readonly ids = new LRUCache<string, string>(CACHE);
  private hasSwept = false;

  constructor(
    private readonly repository: GatewaySessionRepository,
    private readonly database: Database,
    private readonly feed: ChangeFeed,
    events: EventBus,
    tasks: PeriodicTasks,
  ) {
    tasks.start({
      name: 'sweep-gateway-sessions',
      interval: HOUR,
      run: () => repository.removeUnused(),
    });
    events.on('gateway.session.changed', ({ sessionId }) => this.cache.delete(sessionId));
    events.on('tenant.removed', () => this.cache.clear());
    events.on('cache.reset', () => this.cache.clear());
  }

  /** Returns the token for `Mcp-Session-Id`. */
  async start(
    caller: McpCaller,
    client: Omit<GatewaySession, 'id' | 'logLevel' | 'subscriptions'>,
  ) {
    const token = randomSecret();
    const id = this.idOf(caller, token);
    const session = { id, ...client, logLevel: null, subscriptions: [] };
    await this.repository.insert(caller, session);
    // A process that is restarted more often than hourly would never reach the periodic sweep.
    if (!this.hasSwept) {
      this.hasSwept = true;
      await this.repository.removeUnused();
    }
    return token;
  }

  async require(caller: McpCaller, token: string): Promise<GatewaySession> {
    const session = await this.find(caller.tenantId, this.idOf(caller, token.slice(0, 64)));
    if (session) return session;
    throw new McpCatalogError('not_found', 'You have no session with this id. Initialize again.');
  }

  find(tenantId: string, id: string): Promise<GatewaySession | undefined> {
    let session = this.cache.get(id);
    if (!session) {
      this.cache.set(id, (session = this.repository.use(tenantId, id)));
      session.catch(() => this.cache.delete(id));
    }
    return session;
  }

  setLogLevel(
    { tenantId }: McpCaller,
    { id }: GatewaySession,
    level: McpLogMessage['level'],
  ): Promise<void> {
    return this.change(tenantId, id, (tx) => this.repository.setLogLevel(tx, tenantId, id, level));
  }

  subscribe({ tenantId }: McpCaller, { id }: GatewaySession, uri: string): Promise<void> {
    return this.change(tenantId, id, async (tx) => {
      if (!(await this.repository.subscribe(tx, tenantId, id, uri))) throw tooManySubscriptions();
    });
  }

  unsubscribe({ tenantId }: McpCaller, { id }: GatewaySession, uri: string): Promise<void> {
    return this.change(tenantId, id, (tx) => this.repository.unsubscribe(tx, tenantId, id, uri));
  }

  end({ tenantId }: McpCaller, { id }: GatewaySession): Promise<void> {
    return this.change(tenantId, id, (tx) => this.repository.remove(tx, tenantId, id));
  }

  private change(tenantId: string, sessionId: string, write: (tx: Transaction) => Promise<void>) {
    return this.database.transaction(async (tx) => {
      await write(tx);
      await this.feed.publish(tx, ['gateway.session.changed', { tenantId, sessionId }]);
    });
  }

  private idOf({ tenantId, userId }: McpCaller, token: string): string {
    // NUL is a safe separator, since no tenant or user id can contain it.
    const whose = `${tenantId}\0${userId}\0${token}`;
    let id = this.ids.get(whose);
    if (!id) this.ids.set(whose, (id = contentHash(whose)));
    return id;
  }
}

export function tooManySubscriptions(): McpCatalogError {
  const message = `A client may subscribe to at most ${MAX_SUBSCRIPTIONS} resources.`;
  return new McpCatalogError('limit_exceeded', message);
}
