import { expect, it } from 'vitest';
import { HeavyWork } from './heavy-work';

it('takes tenants in turn, and lets the event loop run between steps', async () => {
  const work = new HeavyWork();
  const order = [];
  const step = async (tenantId) => {
    await work.turn(tenantId);
    order.push(tenantId);
    setImmediate(() => order.push('.'));
  };
  await Promise.all(['a', 'a', 'a', 'b', 'b'].map(step));
  expect(order.join('')).toBe('a.b.a.b.a');
});
