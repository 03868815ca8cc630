import { expect, it } from 'vitest';
import { counterOf } from './quota-counter';

it.each([
  ['day', '2027-12-31T23:59:59.999Z', '2028-01-01'],
  ['day', '2028-01-01T00:00:00.000Z', '2028-01-02'],
  ['month', '2027-12-31T23:59:59.999Z', '2028-01-01'],
  ['month', '2028-02-01T00:00:00.000Z', '2028-03-01'],
])('ends the %s of %s on %s, and then counts under another key', (per, now, end) => {
  const at = (time) =>
    counterOf({ calls: 1, per, scope: 'user' }, { tenantId: 't', userId: 'u' }, time);
  const { key, endsAt } = at(Date.parse(now));
  expect(endsAt).toBe(Date.parse(end));
  expect([at(endsAt - 1).key === key, at(endsAt).key === key]).toEqual([true, false]);
});
