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

it("paces a tenant's large lists by their cost, and keeps its small one prompt", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const events = new EventBus();
  const announce = (serverId: string) =>
    events.emit('list.changed', { tenantId: 't', serverId, server: 's', owner: '', kind: 'tools' });
  const listed: string[] = [];
  followListChanges(events, async ({ serverId }) => {
    listed.push(serverId);
    if (serverId === 'small') return 2 ** 18;
    announce(serverId);
    return 2 ** 24;
  });

  for (let server = 0; server < 8; server++) announce(`large${server}`);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(listed).toHaveLength(16);
  announce('small');
  await vi.advanceTimersByTimeAsync(500);
  expect(listed.at(-1)).toBe('small');
});
