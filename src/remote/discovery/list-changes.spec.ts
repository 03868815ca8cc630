import { expect, it, onTestFinished, vi } from 'vitest';
import { EventBus } from '../../core/events/event-bus';
import { followListChanges } from './list-changes';

it.each([
  ['keeps up with a server that only talks', false, 150],
  ['slows down for one whose tools never stop changing', true, 27],
])('%s', async (_, changesEachTime, listingsInAMinute) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const events = new EventBus();
  const key = { tenantId: 't', serverId: 'id', server: 's', owner: '', kind: 'tools' };
  const list = vi.fn(async () => {
    events.emit('list.changed', key);
    if (changesEachTime) events.emit('tools.changed', key);
  });
  followListChanges(events, list);

  for (let count = 0; count < 100; count++) events.emit('list.changed', key);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(list).toHaveBeenCalledTimes(listingsInAMinute);
});
