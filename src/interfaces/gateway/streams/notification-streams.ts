import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { HOST } from '../../../core/common/caller';
import { Groups } from '../../../core/common/collections';
import { HOUR } from '../../../core/common/duration';
import { limitExceeded, shuttingDown } from '../../../core/common/errors';
import { EventBus } from '../../../core/events/event-bus';
import { WATCH_LIFETIME } from '../../../core/events/tenant-watchers';
import { ServedCatalogs } from '../catalog/served-catalogs';
import type { GatewayRequest } from '../http/gateway-request';
import { ResourceMethods } from '../methods/resource-methods';
import { ChangeNotifier, type StreamSubscription } from './change-notifier';

const MAX_STREAMS_PER_TENANT = 1000;
const MAX_STREAMS_PER_USER = 100;
/**
 * How long a stream may stay open. It is limited because credentials are checked only when a stream
 * opens. The official clients reopen a session's stream by themselves, but not a
 * `subscriptions/listen`, so that one is given longer.
 */
const LIFETIME = { session: WATCH_LIFETIME, listen: HOUR };

const CATALOG_EVENTS = [
  'server.changed',
  'tools.changed',
  'state.changed',
  'grant.changed',
  'toolsets.changed',
] as const;

/** The streams on which this replica's clients wait for changes. */
@Injectable()
export class NotificationStreams implements OnModuleDestroy {
  private readonly tenants = new Groups<ChangeNotifier>();
  private readonly bySession = new Map<string, ChangeNotifier>();
  private isClosing = false;

  constructor(
    private readonly servedCatalogs: ServedCatalogs,
    private readonly resources: ResourceMethods,
    events: EventBus,
  ) {
    for (const name of CATALOG_EVENTS) {
      events.on(name, ({ tenantId }) =>
        this.of(tenantId).forEach((stream) => stream.scheduleCheck()),
      );
    }
    events.on('list.changed', (event) => {
      // A tool list has changed only once it is listed again, and then `tools.changed` follows.
      if (event.kind !== 'tools' && event.tenantId !== HOST)
        this.of(event.tenantId).forEach((stream) => stream.scheduleCheck(event));
    });
    events.on('gateway.session.changed', ({ sessionId }) =>
      this.bySession.get(sessionId)?.scheduleCheck(),
    );
    events.on('cache.reset', () => this.tenants.all().forEach((stream) => stream.scheduleCheck()));
    events.on('tenant.removed', ({ tenantId }) =>
      this.of(tenantId).forEach((stream) => stream.subscription.end()),
    );
  }

  /**
   * Sends notifications until `ended` aborts. Resolves as soon as the stream is set up, and throws
   * if too many are open.
   */
  async follow(
    http: GatewayRequest,
    subscription: StreamSubscription,
    ended: AbortSignal,
    sessionId?: string,
  ) {
    // End the session's previous stream, or notifications would be sent twice. A client may
    // reconnect before we notice that it left.
    if (sessionId) this.bySession.get(sessionId)?.subscription.end();
    const { tenantId, userId } = http.caller;
    this.admit(tenantId, userId);
    if (ended.aborted) return;

    const notifier = new ChangeNotifier(http, subscription, this.servedCatalogs, this.resources);
    this.tenants.add(tenantId, notifier);
    if (sessionId) this.bySession.set(sessionId, notifier);
    const expiry = setTimeout(() => subscription.end(), LIFETIME[sessionId ? 'session' : 'listen']);
    ended.addEventListener('abort', () => {
      clearTimeout(expiry);
      notifier.close();
      this.tenants.delete(tenantId, notifier);
      if (sessionId) this.bySession.delete(sessionId);
    });
    await notifier.check();
  }

  /** An open stream would keep the HTTP server from closing. */
  onModuleDestroy(): void {
    this.isClosing = true;
    for (const stream of this.tenants.all()) stream.subscription.end();
  }

  private admit(tenantId: string, userId: string): void {
    if (this.isClosing) throw shuttingDown();
    const open = this.of(tenantId);
    const own = open.filter(({ http }) => http.caller.userId === userId);
    if (open.length < MAX_STREAMS_PER_TENANT && own.length < MAX_STREAMS_PER_USER) return;
    const message = `A user may keep ${MAX_STREAMS_PER_USER} streams open, and a tenant ${MAX_STREAMS_PER_TENANT}. Close some first.`;
    throw limitExceeded(message, 30);
  }

  private of(tenantId: string): ChangeNotifier[] {
    return tenantId === HOST ? this.tenants.all() : [...this.tenants.of(tenantId)];
  }
}
