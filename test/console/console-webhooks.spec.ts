import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, useConsole } from '../support/console';
import { type OAuthApp, startOAuthApp } from '../support/oauth';

async function startReceiver() {
  const receiver = { url: '', status: 204, requests: [] as any[] };
  const http = createServer((request, response) => {
    void text(request).then((body) => {
      receiver.requests.push({ body, headers: request.headers, path: request.url });
      response.writeHead(receiver.status).end();
    });
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => http.close().closeAllConnections());
  receiver.url = `http://127.0.0.1:${(http.address() as AddressInfo).port}/planted-token`;
  return receiver;
}

describe.skipIf(NO_BROWSER)('webhooks in the console', () => {
  let app: OAuthApp;
  beforeAll(async () => void (app = await startOAuthApp()));
  afterAll(() => app.close());
  const open = useConsole(() => `${app.publicUrl}/mcp/console`);

  it('adds one, shows each secret once, tests it and deletes it', async () => {
    const receiver = await startReceiver();
    const { page, field, press, confirm, shows, noteOf, traces } = await open(
      app.tenant().caller(),
      'activity/webhooks',
    );
    const secretSigns = async () => {
      const secret = await page.locator('dialog code').innerText();
      await expectAccessible(page, 'secret');
      await page.keyboard.press('Escape');
      await confirm('Done');
      await expect.poll(traces).not.toMatch(/whsec_|planted-token/);
      const count = receiver.requests.length;
      await press('Send test');
      await confirm('Send test');
      await expect.poll(() => receiver.requests.length).toBe(count + 1);
      const { body, headers } = receiver.requests.at(-1);
      expect(new Webhook(secret).verify(body, headers)).toMatchObject({ type: 'webhook.test' });
      return secret;
    };

    await shows('No webhooks yet');
    await press('New webhook');
    await field('Name').fill(' chat ');
    await field('URL').fill(` ${receiver.url} `);
    await field('Events').fill('server.created');
    await press('Save');
    await expect.poll(() => noteOf('Events')).toContain('did you mean audit.server.created');
    await expectAccessible(page, 'new webhook');
    await field('Events').fill('Approval.*, call.finished\n');
    await press('Save');
    const first = await secretSigns();
    await page.getByText('Delivered a test event to chat').waitFor();
    await press('Replace secret');
    await confirm('Replace secret');
    expect(await secretSigns()).not.toBe(first);

    await press('Delete');
    await confirm('Delete');
    await shows('No webhooks yet');
  });

  it("shows a failure, and keeps the URL and another's edit through a save", async () => {
    const tenant = app.tenant();
    const receiver = await startReceiver();
    receiver.status = 503;
    const put = (fields: object) => tenant.admin.put('/webhooks/chat').send(fields).expect(200);
    await put({ url: receiver.url, events: ['audit.toolset.*'] });
    const { page, field, press, confirm, shows, noteOf } = await open(
      tenant.caller(),
      'activity/webhooks',
    );
    await shows('Nothing sent yet');
    await tenant.admin
      .put('/toolsets/all')
      .send({ tools: ['*'] })
      .expect(200);
    await shows('Failing');
    await shows('Last error');
    await shows('At least 1 event');
    await expectAccessible(page, 'a failing webhook');
    await press('Send test');
    await confirm('Send test');
    await page.getByText(/The test of chat failed\..*503/).waitFor();

    await press('New webhook');
    await field('Name').fill('chat');
    await field('URL').fill(`${receiver.url}/other`);
    await press('Save');
    await expect.poll(() => noteOf('Name')).toBe('A webhook of this name already exists.');
    await confirm('Cancel');

    await press('Edit');
    await field('Enabled').uncheck();
    await put({ events: ['audit.*'] });
    await press('Save');
    await shows('Someone changed this webhook');
    await shows('audit.*');
    await press('Load their version');
    await press('Save');
    await shows('Disabled');
    expect((await tenant.admin.get('/webhooks/chat')).body.events).toEqual(['audit.*']);
    receiver.status = 204;
    await press('Edit');
    await field('Enabled').check();
    await press('Save');
    await shows('Delivering');
    expect(new Set(receiver.requests.map(({ path }) => path))).toEqual(new Set(['/planted-token']));
  });
});
