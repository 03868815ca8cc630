import { Injectable, Logger, type OnModuleDestroy } from '@nestjs/common';
import { HOST, type McpCaller } from '../common/caller';
import { Groups } from '../common/collections';
import { MINUTE } from '../common/duration';
import { limitExceeded, messageOf, shuttingDown } from '../common/errors';
import { PeriodicTasks } from '../schedule/periodic-tasks';
import { CallRelay, RELAY_REQUEST_LIFETIME } from './call-relay';
import { EventBus, type EventMap } from './event-bus';
import {
  EVENT_TYPES,
  type McpEvent,
  type McpEventType,
  isVisibleTo,
  publicEvent,
} from './public-events';

export const MAX_WATCHERS_PER_TENANT = 200;
export const MAX_WATCHERS_PER_USER = 20;
/**
 * A watch ends after this long and must be opened again, so that a caller whose credentials or role
 * were withdrawn stops receiving events.
 */
export const WATCH_LIFETIME = 5 * MINUTE;

/** The callbacks of `McpEventsService.watch`. */
export interface McpWatcher {
  /** Called with each event that the caller may see. */
  onEvent(event: McpEvent): unknown;
  /** The watch is over: it ran out, events may have been missed, or the replica is stopping. */
  onEnd(): unknown;
}

/** Gives an event as this caller may see it, or nothing. `fields` are those of the internal event. */
export type Screen = (caller: McpCaller, event: McpEvent, fields: object) => McpEvent | undefined;

interface TenantWatch {
  caller: McpCaller;
  watcher: McpWatcher;
  end: () => void;
}

/** The watchers on this replica, each of which receives one tenant's events from all replicas. */
@Injectable()
export class TenantWatchers implements OnModuleDestroy {
  private readonly logger = new Logger('McpEvents');
  private readonly tenants = new Groups<TenantWatch>();
  private readonly stopRenewing: () => void;
  /** For each tenant, the last delivery that is under way. The next waits for it, to keep the order. */
  private readonly deliveries = new Map<string, Promise<void>>();
  private screenOf?: (tenantId: string) => Promise<Screen>;
  private isClosing = false;

  constructor(
    private readonly relay: CallRelay,
    events: EventBus,
    tasks: PeriodicTasks,
  ) {
    for (const type of EVENT_TYPES) events.on(type, (event) => this.deliver(type, event));
    events.on('calls.relayed', ({ calls }, local) => {
      if (!local) for (const call of calls) this.deliver('call.finished', call);
    });
    events.on('tenant.removed', ({ tenantId }) => endAll([...this.tenants.of(tenantId)]));
    events.on('cache.reset', () => endAll(this.tenants.all()));
    this.stopRenewing = tasks.start({
      name: 'renew-call-relay',
      interval: RELAY_REQUEST_LIFETIME / 3,
      run: () => relay.request(this.tenants.keys()),
    });
  }

  /** Lets the module that knows who may use each server hide events. Until then none is delivered. */
  screenWith(screenOf: (tenantId: string) => Promise<Screen>): void {
    this.screenOf = screenOf;
  }

  /** Returns the function that stops watching. */
  add(caller: McpCaller, watcher: McpWatcher): () => void {
    const { tenantId } = caller;
    const watches = this.tenants.of(tenantId);
    this.checkLimits(watches, caller);
    if (watches.size === 0) this.relay.request([tenantId]);

    const stop = () => {
      clearTimeout(lifetime);
      this.tenants.delete(tenantId, watch);
    };
    const end = () => {
      stop();
      void this.callSafely(() => watcher.onEnd());
    };
    const watch = { caller, watcher, end };
    const lifetime = setTimeout(end, WATCH_LIFETIME).unref();
    this.tenants.add(tenantId, watch);
    return stop;
  }

  /**
   * Ends every watch before the HTTP server closes, which would otherwise wait for the open
   * streams.
   */
  onModuleDestroy(): void {
    this.isClosing = true;
    this.stopRenewing();
    endAll(this.tenants.all());
  }

  private deliver<Type extends McpEventType>(type: Type, fields: EventMap[Type]): void {
    for (const tenantId of fields.tenantId === HOST ? this.tenants.keys() : [fields.tenantId]) {
      const watches = [...this.tenants.of(tenantId)];
      if (watches.length === 0) continue;
      const event = Object.freeze(publicEvent(type, fields)) as McpEvent;
      // This is not an `AsyncLock`, which would ask for the screen at once. The event's other
      // listeners must run first, so that the screen is not made from a cache that they will drop.
      const delivery: Promise<void> = Promise.resolve(this.deliveries.get(tenantId))
        .then(() => this.screenOf?.(tenantId))
        .then((screen) => {
          for (const watch of watches) {
            const shown =
              isVisibleTo(watch.caller, event, fields) && screen?.(watch.caller, event, fields);
            if (shown && this.tenants.of(tenantId).has(watch))
              void this.callSafely(() => watch.watcher.onEvent(shown));
          }
        })
        // The watchers have missed an event. Ending their watches tells them to read the state again.
        .catch(() => endAll([...this.tenants.of(tenantId)]))
        .finally(
          () => this.deliveries.get(tenantId) === delivery && this.deliveries.delete(tenantId),
        );
      this.deliveries.set(tenantId, delivery);
    }
  }

  /** Logs a watcher's error, so that it cannot affect the other watchers. */
  private async callSafely(callback: () => unknown): Promise<void> {
    try {
      await callback();
    } catch (error) {
      this.logger.error(`A watcher failed: ${messageOf(error)}`);
    }
  }

  private checkLimits(watches: ReadonlySet<TenantWatch>, { userId }: McpCaller): void {
    if (this.isClosing) throw shuttingDown();
    const own = [...watches].filter(({ caller }) => caller.userId === userId);
    if (watches.size < MAX_WATCHERS_PER_TENANT && own.length < MAX_WATCHERS_PER_USER) return;
    throw limitExceeded(
      `A tenant may have ${MAX_WATCHERS_PER_TENANT} event streams open, and a user ${MAX_WATCHERS_PER_USER}. Close one first.`,
      10,
    );
  }
}

function endAll(watches: TenantWatch[]): void {
  for (const { end } of watches) end();
}
