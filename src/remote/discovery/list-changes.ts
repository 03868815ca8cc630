import { LRUCache } from 'lru-cache';
import { Groups, entryOf } from '../../core/common/collections';
import { MINUTE, SECOND } from '../../core/common/duration';
import type { EventBus } from '../../core/events/event-bus';
import { type ListingKey, keyOf } from './lease.repository';

/** A server that says "changed" without pause is listed about twice a second. */
const DELAY = 400;
/** Each real change is audited, so past this many in `WINDOW` the delay doubles with every one. */
const PROMPT_CHANGES = 20;
const WINDOW = 10 * MINUTE;
const LONGEST_DELAY = MINUTE;
/**
 * The bytes of heap that one tenant's servers can make us list in a second. That is a few percent
 * of a core, and about a megabyte of writes.
 */
const COST_PER_SECOND = 4 * 2 ** 20;
/** What the requests and the transaction of a listing count for, whatever its size. */
const FIXED_COST = 256 * 1024;

interface NextListing {
  done: Promise<void>;
  settle(): void;
}

/**
 * Lists a server again when it says that its tools changed, one listing at a time. `list` resolves
 * to what the listing cost, in bytes of heap. Returns a function that asks for a listing in the same
 * way, and resolves when one that began later has ended.
 */
export function followListChanges(
  events: EventBus,
  list: (key: ListingKey) => Promise<number | void>,
): (key: ListingKey) => Promise<void> {
  const next = new Map<string, NextListing>();
  /** By tenant, the servers whose listing is waiting, running, or in the pause that follows it. */
  const busy = new Groups<string>();
  const changes = new LRUCache<string, number>({ max: 10_000, ttl: WINDOW, noUpdateTTL: true });

  function request(key: ListingKey): Promise<void> {
    const id = keyOf(key);
    const { done } = entryOf(next, id, () => {
      let settle!: () => void;
      return { done: new Promise<void>((resolve) => (settle = resolve)), settle };
    });
    if (!busy.of(key.tenantId).has(id)) void follow(key, id);
    return done;
  }

  async function follow(key: ListingKey, id: string): Promise<void> {
    busy.add(key.tenantId, id);
    for (let rest = 0; next.has(id);) {
      const excess = Math.max(0, (changes.get(id) ?? 0) - PROMPT_CHANGES);
      await sleep(Math.min(DELAY * 2 ** excess, LONGEST_DELAY) - rest);
      const listing = next.get(id);
      next.delete(id);
      const cost = FIXED_COST + ((await list(key)) ?? 0);
      listing?.settle();
      // The tenant's busy servers share the rate equally, so a small list never waits for a large one.
      rest = Math.min(
        Math.round((cost / COST_PER_SECOND) * busy.of(key.tenantId).size * SECOND),
        WINDOW,
      );
      await sleep(rest);
    }
    busy.delete(key.tenantId, id);
  }

  events.on('list.changed', (key) => {
    if (key.kind === 'tools') void request(key);
  });
  events.on('tools.changed', (key) => {
    const id = keyOf(key);
    if (busy.of(key.tenantId).has(id)) changes.set(id, (changes.get(id) ?? 0) + 1);
  });
  return request;
}

function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, Math.max(milliseconds, 0)).unref());
}
