import { getEventListeners } from 'node:events';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import type { McpElicitationAnswer } from '../../core/common/mcp-types';
import { MAX_ANSWER_WAIT, RemoteCall } from './remote-call';
import { MAX_QUESTIONS_PER_CALL, elicit } from './sessions/elicitation';

const QUESTION = { message: 'Who?', requestedSchema: { type: 'object', properties: {} } };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

describe('RemoteCall', () => {
  it('lets progress restart its time-out, up to ten times its length', () => {
    const call = new RemoteCall({ timeout: 100 });
    let elapsed = 0;
    for (; !call.stopped; elapsed += 10) {
      call.restartClock();
      vi.advanceTimersByTime(10);
    }
    expect(elapsed).toBe(1000);
  });

  it('says that a call never ran only if it was not sent', () => {
    const call = new RemoteCall({ timeout: 100 });
    vi.advanceTimersByTime(100);
    expect(call.failure().code).toBe('server_unreachable');
    call.sent = true;
    expect(call.failure().code).toBe('server_timeout');
  });

  it("does not fire at once when its time-out is past what Node's timers hold", () => {
    const call = new RemoteCall({ timeout: 2 ** 32 - 2 });
    vi.advanceTimersByTime(1000);
    expect(call.stopped).toBeUndefined();
  });

  it('leaves no timer and no listener behind', () => {
    const { signal } = new AbortController();
    const call = new RemoteCall({ timeout: 100, signal });
    call.finish();
    call.restartClock();
    expect([vi.getTimerCount(), getEventListeners(signal, 'abort')]).toEqual([0, []]);
  });
});

describe('a question', () => {
  it('stops the clock, until the person has taken too long', async () => {
    const onElicitation = () => new Promise<McpElicitationAnswer>(() => {});
    const call = new RemoteCall({ timeout: 100, onElicitation });
    const answer = elicit(QUESTION, call, {});
    await vi.advanceTimersByTimeAsync(MAX_ANSWER_WAIT);
    expect([await answer, call.stopped]).toEqual([{ action: 'cancel' }, undefined]);
    vi.advanceTimersByTime(100);
    expect(call.stopped).toBe('timeout');
  });

  it('is declined once its call has had too many', async () => {
    const call = new RemoteCall({
      timeout: 100,
      onElicitation: async () => ({ action: 'accept' }),
    });
    for (let asked = 0; asked < MAX_QUESTIONS_PER_CALL; asked++) {
      expect(await elicit(QUESTION, call, {})).toMatchObject({ action: 'accept' });
    }
    expect(await elicit(QUESTION, call, {})).toEqual({ action: 'decline' });
  });
});
