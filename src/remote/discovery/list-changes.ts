import { LRUCache } from 'lru-cache';
import { entryOf } from '../../core/common/collections';
import { MINUTE } from '../../core/common/duration';
import type { EventBus } from '../../core/events/event-bus';
import { type ListingKey, keyOf } from './lease.repository';

/** A server that says "changed" without pause is listed about twice a second. */
const DELAY = 400;
/** Each real change is audited, so past this many in `WINDOW` the delay doubles with every one. */
const PROMPT_CHANGES = 20;
const WINDOW = 10 * MINUTE;
const LONGEST_DELAY = MINUTE;

interface NextListing {
  done: Promise<void>;
  settle(): void;
}

/**
 * Lists a server again when it says that its tools changed, one listing at a time. Returns a
 * function that asks for the same, and resolves when a listing that began later has ended.
 */
export function followListChanges(
  events: EventBus,
  list: (key: ListingKey) => Promise<void>,
): (key: ListingKey) => Promise<void> {
  const next = new Map<string, NextListing>();
  const running = new Set<string>();
  const changes = new LRUCache<string, number>({ max: 10_000, ttl: WINDOW, noUpdateTTL: true });

  function request(key: ListingKey): Promise<void> {
    const id = keyOf(key);
    return entryOf(next, id, () => {
      if (!running.has(id)) schedule(key, id);
      let settle!: () => void;
      const done = new Promise<void>((resolve) => (settle = resolve));
      return { done, settle };
    }).done;
  }

  function schedule(key: ListingKey, id: string): void {
    const excess = Math.max(0, (changes.get(id) ?? 0) - PROMPT_CHANGES);
    setTimeout(() => void relist(key, id), Math.min(DELAY * 2 ** excess, LONGEST_DELAY)).unref();
  }

  async function relist(key: ListingKey, id: string): Promise<void> {
    const listing = next.get(id);
    next.delete(id);
    running.add(id);
    await list(key);
    running.delete(id);
    listing?.settle();
    if (next.has(id)) schedule(key, id);
  }

  events.on('list.changed', (key) => {
    if (key.kind === 'tools') void request(key);
  });
  events.on('tools.changed', (key) => {
    const id = keyOf(key);
    if (next.has(id) || running.has(id)) changes.set(id, (changes.get(id) ?? 0) + 1);
  });
  return request;
}
