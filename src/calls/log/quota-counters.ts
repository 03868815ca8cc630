import { entryOf } from '../../core/common/collections';

/** One quota's count, for one tenant or user in one period. */
export interface QuotaCounter {
  tenantId: string;
  key: string;
  cap: number;
  /** When the period ends, in milliseconds since 1970. */
  endsAt: number;
  /** The error for a call that finds it full. */
  refusal(): Error;
}

export type CounterChange = Omit<QuotaCounter, 'refusal'> & { calls: number };

/** No tenant's id has a NUL, so no two counters get the same id. */
export function idOfCounter({ tenantId, key }: Pick<QuotaCounter, 'tenantId' | 'key'>): string {
  return `${tenantId}\0${key}`;
}

/**
 * Takes calls in order for as long as each of their counters has room. `used` is what the counters are
 * known to stand at. The changes are sorted, so that two replicas never lock them in opposite orders.
 */
export function admit<Call extends { counters: QuotaCounter[] }>(
  calls: Call[],
  used: ReadonlyMap<string, number>,
) {
  const changes = new Map<string, CounterChange>();
  const admitted: Call[] = [];
  const refused = new Map<Call, QuotaCounter>();
  for (const call of calls) {
    const ids = call.counters.map(idOfCounter);
    const totalOf = (index: number) =>
      (used.get(ids[index]!) ?? 0) + (changes.get(ids[index]!)?.calls ?? 0);
    const full = call.counters.find(({ cap }, index) => totalOf(index) >= cap);
    if (full) {
      refused.set(call, full);
      continue;
    }
    admitted.push(call);
    call.counters.forEach(({ tenantId, key, cap, endsAt }, index) => {
      const change = entryOf(changes, ids[index]!, () => ({
        tenantId,
        key,
        cap,
        endsAt,
        calls: 0,
      }));
      change.calls++;
      // A plan may have changed between two calls of one batch.
      change.cap = cap;
    });
  }
  const sorted = [...changes].toSorted(([a], [b]) => (a < b ? -1 : 1));
  return { admitted, refused, changes: sorted.map(([, change]) => change) };
}
