import { expect, it } from 'vitest';
import { FairQueue } from './fair-queue';

it('takes tenants in turn, passes over one that is full, and holds a key once', () => {
  const queue = new FairQueue<string>();
  for (const item of ['a1', 'a2', 'a3', 'a1', 'b1', 'c1', 'c2'])
    queue.add(item[0], item, () => item);

  expect(queue.take(2)).toEqual(['a1', 'b1']);
  expect(queue.take(9, (tenant) => tenant !== 'a')).toEqual(['c1', 'c2']);
  expect(queue.take(9)).toEqual(['a2', 'a3']);
});
