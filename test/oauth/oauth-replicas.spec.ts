import { describe, expect, it, onTestFinished } from 'vitest';
import { type TestApp, startApp } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';
import {
  accountOf,
  beginSignIn,
  newKey,
  signIn,
  startFront,
  startProtected,
  untilReady,
} from '../support/oauth';

const [KEY, NEXT_KEY] = [newKey(), newKey()];

/** One database, issuer and server, for apps that come and go. */
async function setUp() {
  const [database, front] = [await createDatabase({ lasting: true }), await startFront()];
  const running = new Set<TestApp>();
  const stop = (app: TestApp) => (running.delete(app), app.close());
  onTestFinished(async () => {
    front.stop();
    await Promise.all([...running].map(stop));
    await database.drop();
  });
  const boot = async (encryptionKeys = [KEY]) => {
    const options = { database: database.options, oauthCallbackBaseUri: front.url, encryptionKeys };
    const app = await startApp(options);
    running.add(app);
    front.target = app.url;
    const tenant = app.tenant('acme');
    const whoami = async () => accountOf(await tenant.call('crm_whoami'));
    return { app, tenant, whoami, stop: () => stop(app) };
  };
  const { issuer, server } = await startProtected();
  const first = await boot();
  await first.tenant.register('crm', server, { oauthEnabled: true });
  return { issuer, server, first, boot };
}

// Each test starts the embedded database up to four times.
describe('a restart', { timeout: 180_000 }, () => {
  it('needs no new sign-in, even in the middle of a refresh', async () => {
    const { issuer, first, boot } = await setUp();
    await signIn(first.tenant.admin, 'crm');
    expect(await first.whoami()).toBe('alice');
    await first.stop();

    const second = await boot();
    expect(await second.whoami()).toBe('alice');
    expect(issuer.tokenRequests).toEqual(['authorization_code']);

    await issuer.revoke(issuer.accessTokens);
    const stopped = new Promise((resolve) => {
      issuer.intercept = ({ url }) => (url === '/token' && resolve(second.stop()), false);
    });
    await Promise.allSettled([second.whoami(), stopped]);
    issuer.intercept = undefined;

    await issuer.revoke(issuer.accessTokens);
    expect(await (await boot()).whoami()).toBe('alice');
    expect(issuer.tokenRequests).toEqual(['authorization_code', 'refresh_token', 'refresh_token']);
  });

  it('reports a wrong key and deletes nothing, and moves grants to a new key', async () => {
    const { issuer, first, boot } = await setUp();
    await signIn(first.tenant.admin, 'crm');
    await first.stop();

    const wrong = await boot([NEXT_KEY]);
    expect(wrong.app.logs.join()).toContain('None of encryptionKeys opens 2 OAuth records');
    const { body } = await wrong.tenant.call('crm_whoami');
    expect(body.detail).toContain('not in encryptionKeys');
    await wrong.stop();

    const both = await boot([NEXT_KEY, KEY]);
    expect(both.app.logs.join()).toContain('Moved 2 OAuth records');
    await both.stop();

    const rotated = await boot([NEXT_KEY]);
    expect(await rotated.whoami()).toBe('alice');
    await signIn(rotated.tenant.admin, 'crm');
    expect(issuer.registrations).toBe(1);
  });
});

describe.skipIf(!POSTGRES_URL)('two replicas', () => {
  async function withTwo(lifetime?: number) {
    const { issuer, first, boot } = await setUp();
    const second = await boot();
    const hour = issuer.lifetime;
    // It starts on the first replica, and the callback reaches the second.
    const { browser, callback } = await beginSignIn(first.tenant.admin, 'crm');
    issuer.lifetime = lifetime ?? hour;
    expect((await browser.open(callback)).text).toContain('<h1>Connected');
    issuer.lifetime = hour;
    for (const { tenant, whoami } of [first, second]) {
      await untilReady(tenant.admin, 'crm');
      await expect.poll(whoami).toBe('alice');
    }
    const hundredCalls = () =>
      Promise.all(Array.from({ length: 100 }, (_, n) => (n % 2 ? first : second).whoami()));
    return { issuer, first, second, hundredCalls };
  }

  it('refresh once for 100 calls at expiry', async () => {
    const { issuer, hundredCalls } = await withTwo(5);
    await expect.poll(() => issuer.valid(issuer.accessTokens.slice(0, 1))).toEqual([]);
    expect(await hundredCalls()).toEqual(Array(100).fill('alice'));
    expect(issuer.refreshes).toBe(1);
  });

  it('refresh once each time the server refuses the token early', async () => {
    const { issuer, hundredCalls } = await withTwo();
    for (const round of [1, 2, 3]) {
      await issuer.revoke(issuer.accessTokens);
      expect(await hundredCalls()).toEqual(Array(100).fill('alice'));
      expect(issuer.refreshes).toBe(round);
    }
  });

  it('both stop using a sign-in that one has removed, though it cannot be revoked', async () => {
    const { issuer, first, second } = await withTwo();
    issuer.fail('/token/revocation', 503);
    await first.tenant.admin.delete('/mcp-servers/crm/oauth').expect(204);
    // Nest has one logger per process, which is that of the app that started last.
    expect(second.app.logs.join()).toContain('could not be revoked');
    expect(await first.tenant.toolNames()).toEqual([]);
    expect(await first.whoami()).toBe('authorization_required');
    await expect.poll(second.whoami).toBe('authorization_required');
  });
});
