import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { callerHeaders } from '../../src/testing';
import { NO_BROWSER, launchBrowser } from '../support/browser';
import {
  accountOf,
  type OAuthApp,
  startOAuthApp,
  startProtected,
  untilReady,
} from '../support/oauth';

describe.skipIf(NO_BROWSER)('signing in with a real browser', () => {
  let app: OAuthApp;
  let browser: Browser;
  let base: string;

  beforeAll(async () => {
    browser = await launchBrowser();
    // Another site than the issuer's 127.0.0.1, so that the cookie's SameSite rule applies.
    app = await startOAuthApp({}, { toBaseUri: (url) => url.replace('127.0.0.1', 'localhost') });
    base = app.publicUrl;
  });
  afterAll(async () => {
    await browser.close();
    await app.close();
  });

  /** Starts a sign-in from a page of the app, and returns the link that it would open. */
  async function start(page: Page, userId: string) {
    const tenant = app.tenant();
    await tenant.register('crm', (await startProtected()).server, { oauthEnabled: true });
    await page.goto(`${base}/mcp/api/mcp-servers/crm/oauth/client-metadata.json`);
    const started = await page.evaluate(
      async (headers) => (await fetch('start', { method: 'POST', headers })).json(),
      callerHeaders(tenant.caller('admin', userId)),
    );
    const { authorizationUri } = started as { authorizationUri: string };
    return { tenant, link: `${authorizationUri}&login_hint=alice` };
  }

  it('completes without a question in the browser that started it', async () => {
    const page = await browser.newPage();
    const { link } = await start(page, 'ann');
    await page.goto('about:blank');
    await page.goto(link);
    expect(await page.textContent('h1')).toBe('Connected');
  });

  it('asks first in any other, and shows names as text', async () => {
    const { tenant, link } = await start(await browser.newPage(), '<img src=x>');
    const other = await browser.newPage();
    const complaints: string[] = [];
    other.on('console', (message) => complaints.push(message.text()));
    await other.goto(link);
    expect(await other.locator('dd').allTextContents()).toEqual(
      expect.arrayContaining([tenant.id, '<img src=x>', 'crm', 'Everyone in the tenant']),
    );
    await other.getByRole('button', { name: 'Give access' }).click();
    await other.getByRole('heading', { name: 'Connected' }).waitFor();
    expect(complaints.filter((text) => text.includes('Content Security Policy'))).toEqual([]);
    await untilReady(tenant.admin, 'crm');
    expect(accountOf(await tenant.call('crm_whoami'))).toBe('alice');
  });
});
