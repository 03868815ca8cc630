import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { SECOND } from '../../../../core/common/duration';
import { McpCatalogError } from '../../../../core/common/errors';
import { RenewingAuthorizer } from './authorizer';

/** Its tokens are t1, t2 and so on, each due after 45 s and unusable after 55 s. */
function setUp() {
  let issued = 0;
  const next = vi.fn(async () => ({
    value: `t${++issued}`,
    renewAt: Date.now() + 45 * SECOND,
    usableUntil: Date.now() + 55 * SECOND,
  }));
  return { next, authorizer: new RenewingAuthorizer({ next, widen: async () => {} }) };
}

describe('RenewingAuthorizer', () => {
  beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'] }));
  afterEach(() => void vi.useRealTimers());
  const pass = (seconds: number) => vi.setSystemTime(Date.now() + seconds * SECOND);

  it('gets one token for all who wait, and then answers synchronously', async () => {
    const { authorizer } = setUp();
    const waiting = [1, 2].map(async () => authorizer.token());
    expect(await Promise.all(waiting)).toEqual(['t1', 't1']);
    expect(authorizer.token()).toBe('t1');
  });

  it('renews a token that is due without holding up the call', async () => {
    const { authorizer } = setUp();
    await authorizer.token();
    pass(46);
    expect(authorizer.token()).toBe('t1');
    await new Promise(setImmediate);
    expect(authorizer.token()).toBe('t2');
    expect(authorizer.secrets()).toEqual(['t2', 't1']);
  });

  it('keeps using a good token while renewals fail, and spaces them out', async () => {
    const { authorizer, next } = setUp();
    await authorizer.token();
    next.mockRejectedValue(new McpCatalogError('server_unreachable', 'down'));
    pass(46);
    for (let calls = 0; calls < 5; calls++) {
      expect(authorizer.token()).toBe('t1');
      await new Promise(setImmediate);
    }
    expect(next).toHaveBeenCalledTimes(2);
    pass(10);
    await expect(authorizer.token()).rejects.toThrow('down');
  });

  it('does not renew for the refusal of a token that it has already replaced', async () => {
    const { authorizer } = setUp();
    await authorizer.token();
    const refusal = { status: 401, wwwAuthenticate: undefined, token: 't1' } as const;
    await authorizer.challenged(refusal);
    await authorizer.challenged(refusal);
    expect(authorizer.token()).toBe('t2');
  });

  it('does not take a failing token endpoint for a server that refuses every token', async () => {
    const { authorizer, next } = setUp();
    await authorizer.token();
    const refusal = { status: 401, wwwAuthenticate: undefined, token: 't1' } as const;
    for (let calls = 0; calls < 20; calls++) {
      next.mockRejectedValueOnce(new McpCatalogError('server_unreachable', 'down'));
      await expect(authorizer.challenged(refusal)).rejects.toThrow('down');
    }
    await authorizer.challenged(refusal);
    expect(authorizer.token()).toBe('t2');
  });

  it('does not renew for a 403 that names no scope', async () => {
    const { authorizer } = setUp();
    await authorizer.token();
    const refusal = { status: 403, wwwAuthenticate: undefined, token: 't1' } as const;
    expect(await authorizer.challenged(refusal)).toBe(false);
    expect(authorizer.token()).toBe('t1');
  });
});
