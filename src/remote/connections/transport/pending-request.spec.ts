import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import type { RemoteCall } from '../remote-call';
import type { SessionListener } from '../sessions/session';
import { EventStreamReader } from './event-stream-reader';
import type { HttpTransport } from './http-transport';
import { PendingRequest } from './pending-request';
import { StandingStream } from './standing-stream';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

describe.each([
  [
    'a reply stream',
    (transport: HttpTransport) =>
      new PendingRequest(transport, 1, 'tools/call', {} as RemoteCall, vi.fn(), vi.fn()),
  ],
  [
    'the GET stream',
    (transport: HttpTransport) =>
      new StandingStream(transport, { onInterrupted() {} } as SessionListener),
  ],
])('%s that drops', (_, create) => {
  it.each([
    [7000, 7000],
    [2 ** 40, 300_000],
  ])('with a retry of %i is picked up after %i ms', (retry, wait) => {
    const stream = vi.fn(() => ({ start() {} }));
    const listener = create({ canResume: true, endpoint: {}, stream } as unknown as HttpTransport);
    listener.onOpen({}, true);
    new EventStreamReader(listener, () => {}).write(
      Buffer.from(`id: 1\nretry: ${retry}\ndata:\n\n`),
    );
    stream.mockClear();
    listener.onClose();
    vi.advanceTimersByTime(wait - 1);
    expect(stream).not.toHaveBeenCalled();
    vi.advanceTimersByTime(1);
    expect(stream).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ lastEventId: '1' }));
  });
});
