import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host';
import { describe, expect, it } from 'vitest';
import type { Settings } from '../../../core/options/settings';
import { OriginGuard } from './origin.guard';
import { PublicAddress } from './public-address';

/** As in a container, where even a port published on loopback arrives on another address. */
describe('on a socket that is not loopback', () => {
  function check(headers: object, allowedHosts: string[] = []) {
    const settings = { allowedHosts, allowedOrigins: [] } as unknown as Settings;
    const context = new ExecutionContextHost([{ headers, socket: { localAddress: '192.0.2.1' } }]);
    return new OriginGuard(settings, new PublicAddress(settings)).canActivate(context);
  }
  const page = (origin: string) => ({ host: new URL(origin).host, origin });

  it('refuses a page whose name may have been rebound', () => {
    expect(() => check(page('http://evil.example.com:3000'))).toThrow(/allowedOrigins/);
    expect(() => check(page('https://evil.example.com'), ['app.test'])).toThrow(/allowedHosts/);
  });

  it('accepts programs, and its own pages under a name that is known or certified', () => {
    expect(check({ host: 'catalog:3000' })).toBe(true);
    expect(check(page('https://app.example.com'))).toBe(true);
    expect(check(page('http://localhost:3000'))).toBe(true);
    expect(check(page('http://app.test'), ['app.test'])).toBe(true);
  });
});
