import { afterAll, afterEach, beforeAll, expect, it, vi } from 'vitest';
import { AddressGuard } from '../../src/core/outbound/address-guard';
import { type TestApp, startApp } from '../support/app';

let app: TestApp;
beforeAll(async () => void (app = await startApp({ allowedPrivateHosts: ['allowed.example'] })));
afterAll(() => app.close());
afterEach(() => void vi.restoreAllMocks());

/** Stands in for DNS, so that no name is really looked up. A preview connects to nothing. */
function resolveWith(addressOf: (host: string) => Promise<string>) {
  return vi
    .spyOn(app.get(AddressGuard) as unknown as { lookUp(host: string): Promise<unknown> }, 'lookUp')
    .mockImplementation(async (host) => [{ address: await addressOf(host), family: 4 }]);
}

async function preview(...hosts: string[]): Promise<any[]> {
  const servers = Object.fromEntries(hosts.map((host, n) => [`s${n}`, { url: `https://${host}` }]));
  const request = app.tenant().admin.post('/mcp-servers/import?dryRun=true');
  return (await request.send({ servers }).expect(200)).body.entries;
}

it('says which entries the address guard would refuse', async () => {
  const lookUp = resolveWith(async (host) => {
    if (host === 'absent.example') throw new Error('ENOTFOUND');
    return host === 'public.example' ? '93.184.216.34' : '127.0.0.1';
  });
  const refusal = expect.stringMatching(/points at a private address.*allowedPrivateHosts/);
  const hosts = ['inside', 'inside', 'public', 'allowed', 'absent'].map((it) => `${it}.example`);
  expect(await preview('localhost', ...hosts)).toMatchObject([
    { outcome: 'skipped', reason: refusal },
    { outcome: 'added', notes: [refusal] },
    { outcome: 'added', notes: [refusal] },
    { notes: [] },
    { notes: [] },
    { notes: [] },
  ]);
  expect(lookUp).toHaveBeenCalledTimes(3);
});

it('says so if a name is not resolved in time', async () => {
  resolveWith(() => new Promise(() => {}));
  const unchecked = { notes: [expect.stringContaining('not looked up in time')] };
  expect(await preview('slow.example', 'next.example')).toMatchObject([unchecked, unchecked]);
});
