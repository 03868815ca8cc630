import { LRUCache } from 'lru-cache';
import { HOST } from '../common/caller';
import type { EventBus, EventMap, EventName } from './event-bus';

const MAX_CACHED_TENANTS = 2000;

type TenantEventName = {
  [Name in EventName]: EventMap[Name] extends { tenantId: string } ? Name : never;
}[EventName];

/** One value per recently active tenant: loaded once on first use, dropped when an event says so. */
export class TenantCache<Value> {
  private readonly values: LRUCache<string, Promise<Value>>;

  constructor(
    events: EventBus,
    invalidatedBy: TenantEventName[],
    private readonly load: (tenantId: string) => Promise<Value>,
    onDrop?: (value: Value) => void,
  ) {
    this.values = new LRUCache({
      max: MAX_CACHED_TENANTS,
      dispose: onDrop && ((value) => void value.then(onDrop, () => {})),
    });
    for (const name of [...invalidatedBy, 'tenant.removed'] as const) {
      events.on(name, ({ tenantId }) =>
        tenantId === HOST ? this.values.clear() : this.values.delete(tenantId),
      );
    }
    events.on('cache.reset', () => this.values.clear());
  }

  get(tenantId: string): Promise<Value> {
    const cached = this.values.get(tenantId);
    if (cached) return cached;

    // Caching the promise means that a change during the load also discards what it read.
    const loading = this.load(tenantId);
    this.values.set(tenantId, loading);
    loading.catch(() => this.values.peek(tenantId) === loading && this.values.delete(tenantId));
    return loading;
  }
}
