import { afterAll, expect, it } from 'vitest';
import { doubling } from '../../../../test/support/schemas';
import { CheckerPool } from './checker-pool';

const pool = new CheckerPool({ time: 300, cacheBytes: 2 ** 20 });
afterAll(() => pool.close());

function run(tenant: string, schema: object, patience: number) {
  const json = JSON.stringify(schema);
  return pool.run(tenant, { kind: 'check', schema: json, key: json, trusted: false }, {}, patience);
}

it('rests a tenant that has used up its share of time, and no other', async () => {
  let runs = 0;
  while (runs < 10 && (await run('hostile', doubling(60), 0))) runs++;
  expect(runs).toBeLessThan(5);
  expect(await run('quiet', {}, 0)).toMatchObject({ problems: [] });
  expect(await run('hostile', {}, 30_000)).toMatchObject({ problems: [] });
});

it('bounds the queue of each tenant', async () => {
  const replies = await Promise.all(Array.from({ length: 1010 }, () => run('eager', {}, 30_000)));
  expect(replies.filter(Boolean)).toHaveLength(1001);
});
