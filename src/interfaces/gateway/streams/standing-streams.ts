import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Groups } from '../../../core/common/collections';
import { HOUR } from '../../../core/common/duration';
import { limitExceeded, shuttingDown } from '../../../core/common/errors';
import { EventBus } from '../../../core/events/event-bus';
import { WATCH_LIFETIME } from '../../../core/events/tenant-watchers';
import type { Visit } from '../exchange';
import { ResourceMethods } from '../methods/resource-methods';
import { Offers } from '../offers';
import { Follower, type Interest } from './follower';

const MAX_STREAMS_PER_TENANT = 1000;
const MAX_STREAMS_PER_USER = 100;
/**
 * A stream is authenticated only when it opens, so it must not last. The official clients reopen a
 * session's stream by themselves, but leave a new `subscriptions/listen` to the application.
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
export class StandingStreams implements OnModuleDestroy {
  private readonly tenants = new Groups<Follower>();
  private readonly bySession = new Map<string, Follower>();
  private isClosing = false;

  constructor(
    private readonly offers: Offers,
    private readonly resources: ResourceMethods,
    events: EventBus,
  ) {
    for (const name of CATALOG_EVENTS) {
      events.on(name, ({ tenantId }) => this.of(tenantId).forEach((stream) => stream.wake()));
    }
    events.on('list.changed', (event) => {
      // A tool list has changed only once it is listed again, and then `tools.changed` follows.
      if (event.kind !== 'tools') this.of(event.tenantId).forEach((stream) => stream.wake(event));
    });
    events.on('gateway.session.changed', ({ sessionId }) => this.bySession.get(sessionId)?.wake());
    events.on('cache.reset', () => this.tenants.all().forEach((stream) => stream.wake()));
    events.on('tenant.removed', ({ tenantId }) =>
      this.of(tenantId).forEach((stream) => stream.interest.end()),
    );
  }

  /** Follows changes until `ended` aborts. Resolves once it does, and throws past a limit. */
  async follow(visit: Visit, interest: Interest, ended: AbortSignal, sessionId?: string) {
    // A session gets each notification once, and a client reconnects before we see that it left.
    if (sessionId) this.bySession.get(sessionId)?.interest.end();
    const { tenantId, userId } = visit.caller;
    this.admit(tenantId, userId);
    if (ended.aborted) return;

    const follower = new Follower(visit, interest, this.offers, this.resources);
    this.tenants.add(tenantId, follower);
    if (sessionId) this.bySession.set(sessionId, follower);
    const expiry = setTimeout(() => interest.end(), LIFETIME[sessionId ? 'session' : 'listen']);
    ended.addEventListener('abort', () => {
      clearTimeout(expiry);
      follower.close();
      this.tenants.delete(tenantId, follower);
      if (sessionId) this.bySession.delete(sessionId);
    });
    await follower.look();
  }

  /** An open stream would keep the HTTP server from closing. */
  onModuleDestroy(): void {
    this.isClosing = true;
    for (const stream of this.tenants.all()) stream.interest.end();
  }

  private admit(tenantId: string, userId: string): void {
    if (this.isClosing) throw shuttingDown();
    const open = this.of(tenantId);
    const own = open.filter(({ visit }) => visit.caller.userId === userId);
    if (open.length < MAX_STREAMS_PER_TENANT && own.length < MAX_STREAMS_PER_USER) return;
    const message = `A user may keep ${MAX_STREAMS_PER_USER} streams open, and a tenant ${MAX_STREAMS_PER_TENANT}. Close some first.`;
    throw limitExceeded(message, 30);
  }

  private of(tenantId: string): Follower[] {
    return [...this.tenants.of(tenantId)];
  }
}
