import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MemoryLease } from './memory-lease';
import { RequestMemory } from './request-memory';

const MB = 2 ** 20;
const LIMIT = 100 * MB;

function setUp() {
  const memory = new RequestMemory(LIMIT);
  const take = (tenantId, size) => {
    const lease = new MemoryLease(memory, tenantId);
    return memory.tryResize(lease, size) ? lease : undefined;
  };
  const fill = (tenantId, size = MB) => {
    const leases = [];
    for (let lease; (lease = take(tenantId, size));) leases.push(lease);
    return leases;
  };
  return { memory, take, fill };
}

describe('RequestMemory', () => {
  it('gives a tenant half of what is free, and one lease more', () => {
    const { fill } = setUp();
    expect(['a', 'b', 'c'].map((tenantId) => fill(tenantId).length)).toEqual([51, 25, 13]);
  });

  it('lets one lease be larger than the share', () => {
    const { take } = setUp();
    expect(take('a', 90 * MB)).toBeUndefined();
    expect(take('a', 80 * MB)).toBeDefined();
    expect(take('a', MB)).toBeUndefined();
    expect(take('b', 5 * MB)).toBeDefined();
  });

  it('lets ordinary calls go on beside large ones', () => {
    const { take, fill } = setUp();
    fill('a');
    expect(take('a', 10_000)).toBeDefined();
  });

  it('has a request wait for room, and refuses it by the name of the limit if none comes', async () => {
    const { memory, fill } = setUp();
    const held = fill('a');
    const [first, second] = [new MemoryLease(memory, 'a'), new MemoryLease(memory, 'a')];
    const [waiting, refused] = [first.reserve(MB), second.reserve(MB, 20)];
    held.at(-1).release();
    await waiting;
    await expect(refused).rejects.toMatchObject({
      code: 'limit_exceeded',
      message: expect.stringContaining('maxMemoryBytes'),
    });
  });

  it('keeps room to parse one reply, however many are half read', () => {
    const { memory } = setUp();
    const replies = Array.from({ length: 6 }, () => new MemoryLease(memory, 'a'));
    const reading = replies.filter((lease) => memory.tryResize(lease, 10 * MB, true));
    expect(reading).toHaveLength(2);
    expect(memory.tryResize(reading[1], 75 * MB)).toBe(true);
  });

  it('does not let a long call keep the first place once its tenant is within its share', () => {
    const { take, fill } = setUp();
    for (const lease of fill('a').slice(0, -1)) lease.release();
    expect(take('a', 80 * MB)).toBeDefined();
  });

  it('holds a retained lease until its last holder lets go', () => {
    const { take } = setUp();
    const lease = take('a', 80 * MB).retain();
    lease.release();
    expect(take('a', 80 * MB)).toBeUndefined();
    lease.release();
    expect(take('a', 80 * MB)).toBeDefined();
  });

  it('never gives out more than it has, and gets all of it back', () => {
    const change = fc.tuple(fc.nat(11), fc.oneof(fc.nat(60_000), fc.nat(LIMIT)));
    fc.assert(
      fc.property(fc.array(change, { maxLength: 60 }), (changes) => {
        const { memory, fill } = setUp();
        const leases = Array.from({ length: 12 }, (_, n) => new MemoryLease(memory, `t${n % 3}`));
        for (const [index, size] of changes) {
          memory.tryResize(leases[index], size);
          expect(leases.reduce((sum, lease) => sum + lease.size, 0)).toBeLessThanOrEqual(LIMIT);
        }
        for (const lease of leases) lease.release();
        expect(fill('t0')).toHaveLength(51);
      }),
    );
  });
});
