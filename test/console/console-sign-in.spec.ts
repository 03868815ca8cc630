import type { IncomingMessage } from 'node:http';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { McpCaller } from '../../src';
import { type TestApp, startApp } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { useConsole } from '../support/console';

describe.skipIf(NO_BROWSER)('signing in to the console, on Fastify under a prefix', () => {
  const callers = new Map<string | undefined, McpCaller>([
    ['Bearer good-key', { tenantId: 'acme', userId: 'key-holder', role: 'operator' }],
    ['session=1', { tenantId: 'acme', userId: 'cookie-holder', role: 'admin' }],
  ]);
  let app: TestApp;
  beforeAll(async () => {
    const resolveCaller = ({ headers }: IncomingMessage) =>
      callers.get(headers.authorization ?? headers.cookie);
    app = await startApp(
      { resolveCaller },
      { platform: 'fastify', configure: (nest) => nest.setGlobalPrefix('v2') },
    );
  });
  afterAll(() => app.close());
  const open = useConsole(() => `${app.url}/v2/mcp/console/`);

  it('takes a pasted key, keeps it over a reload, and forgets it on signing out', async () => {
    const { page, field, press, shows } = await open(undefined, 'approvals');
    await field('API key or token').fill('bad-key');
    await press('Sign in');
    await shows('This key was not accepted.');
    await field('API key or token').fill(' Bearer good-key ');
    await page.keyboard.press('Enter');
    await shows('Nothing is waiting');

    await page.reload();
    await page.getByText('key-holder').waitFor();
    await press('Sign out');
    await field('API key or token').waitFor();
    expect(await page.evaluate('sessionStorage.length')).toBe(0);
  });

  it("takes the host's cookie, and asks again once it has run out", async () => {
    const { page, shows } = await open(undefined);
    await page.context().addCookies([{ name: 'session', value: '1', url: app.url }]);
    await page.reload();
    await page.getByText('cookie-holder').waitFor();
    await shows('No servers yet');

    await page.context().clearCookies();
    await page.goto(`${page.url()}toolsets`);
    await shows('Paste an API key');
  });

  it('says when the catalog cannot be reached, and recovers', async () => {
    const { page, field, press, follow, shows } = await open(undefined);
    await field('API key or token').fill('good-key');
    await press('Sign in');
    await shows('No connectors for you yet');

    await page.route('**/api/toolsets', (route) => route.abort());
    await follow('Toolsets');
    await shows('The catalog cannot be reached.');
    await page.unrouteAll();
    await press('Try again');
    await shows('No toolsets yet');
  });
});
