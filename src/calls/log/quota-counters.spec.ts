import fc from 'fast-check';
import { expect, it } from 'vitest';
import { admit, idOfCounter } from './quota-counters';

it('admits just the calls that would pass one at a time', () => {
  const counters = ['a', 'b', 'c', 'd'].map((key, index) => ({
    tenantId: 't',
    key,
    cap: 2 * index,
    endsAt: 0,
  }));
  const calls = fc.array(
    fc.shuffledSubarray(counters).map((own) => ({ counters: own })),
    { maxLength: 30 },
  );
  fc.assert(
    fc.property(calls, fc.array(fc.nat(5), { minLength: 4, maxLength: 4 }), (all, before) => {
      const used = new Map(counters.map((counter, index) => [counter, before[index]]));
      const { admitted, refused, changes } = admit(
        all,
        new Map([...used].map(([counter, count]) => [idOfCounter(counter), count])),
      );

      const passed = all.filter(
        (call) =>
          call.counters.every((it) => used.get(it) < it.cap) &&
          call.counters.map((it) => used.set(it, used.get(it) + 1)),
      );
      expect([admitted, refused.size]).toEqual([passed, all.length - passed.length]);
      const added = counters.map((it, index) => ({ ...it, calls: used.get(it) - before[index] }));
      expect(changes).toEqual(added.filter((it) => it.calls > 0));
    }),
  );
});
