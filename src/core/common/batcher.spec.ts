import { expect, it } from 'vitest';
import { Batcher } from './batcher';

it('writes what arrives together at once, in order, and outlives a failed write', async () => {
  const written = [];
  const batcher = new Batcher<number>(async (items) => {
    if (items.includes(2)) throw new Error('refused');
    written.push(items);
  }, 2);
  const results = await Promise.allSettled([0, 1, 2, 3, 4].map((item) => batcher.add(item)));

  expect(results.map(({ status }) => status === 'fulfilled')).toEqual([
    true,
    true,
    false,
    false,
    true,
  ]);
  expect(written).toEqual([[0, 1], [4]]);
});
