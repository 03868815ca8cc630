import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, giveConsoleToCommand, useConsole } from '../support/console';
import { createDatabase } from '../support/database';
import { type Standalone, createSeededWorkspace, startStandalone } from '../support/standalone';
import { startTokenIssuer } from '../support/token-issuer';

let server: Standalone;
let issuer: Awaited<ReturnType<typeof startTokenIssuer>>;
const cleanUps: (() => unknown)[] = [];

beforeAll(async () => {
  issuer = await startTokenIssuer();
  const database = await createDatabase();
  const { url } = database.options;
  const workspace = await createSeededWorkspace({
    ...(url && { DATABASE_URL: url }),
    ...issuer.env,
    OIDC_TOOLSET_CLAIM: 'toolset',
  });
  cleanUps.push(issuer.close, database.drop, workspace.remove);
  server = await startStandalone(workspace);
});

afterAll(async () => {
  await server?.stop();
  for (const cleanUp of cleanUps) await cleanUp();
});

const adminOf = async (org: string, claims = {}) =>
  server.api(await issuer.sign({ org, sub: 'ada', role: 'admin', ...claims }));

it('says at the start if there is nowhere to keep a pasted key', async () => {
  await expect.poll(() => server.output.stdout).toContain('OAuth');
  const { enteredKeys } = (await server.api().get('/features').expect(200)).body;
  expect(server.output.stdout.includes('Tracon__Mcp__SecretStore')).toBe(!enteredKeys);
});

describe('the routes for API keys', () => {
  it("keep to the admin's tenant, user and groups", async () => {
    const admin = await adminOf('limits', { groups: ['ops'] });
    const create = (fields: object) => admin.post('/api-keys').send({ role: 'agent', ...fields });
    for (const fields of [
      { user: 'bob' },
      { tenant: 'other' },
      { groups: ['hr'] },
      { toolset: 'none' },
    ]) {
      expect((await create(fields).expect(400)).body.errors).toMatchObject([
        { field: Object.keys(fields)[0] },
      ]);
    }
    const { id, key } = (
      await create({ role: 'operator', actsAsMe: true, groups: ['ops'] }).expect(200)
    ).body;
    const operator = server.api(key);
    await operator
      .get('/me')
      .expect(200, { tenantId: 'limits', userId: 'ada', role: 'operator', groups: ['ops'] });
    await operator.get('/api-keys').expect(403);
    await operator.post('/api-keys').send({ role: 'admin' }).expect(403);
    await operator.delete(`/api-keys/${id}`).expect(403);

    const stranger = await adminOf('other');
    await stranger.get('/api-keys').expect(200, []);
    await stranger.delete(`/api-keys/${id}`).expect(404);
    await admin.delete('/api-keys/nothing').expect(404);
    expect((await admin.get('/api-keys').expect(200)).text).not.toMatch(/mcpc_|hash/);
    expect((await admin.get('/audit').expect(200)).body.items).toMatchObject([
      { action: 'key.created', userId: 'ada' },
    ]);
  });

  it('give a confined token no keys, and a confined key no higher role', async () => {
    const admin = await adminOf('confined');
    await admin.put('/toolsets/support').send({}).expect(200);
    const confined = await adminOf('confined', { toolset: 'support' });
    await confined.post('/api-keys').send({ role: 'agent' }).expect(403);
    await admin.post('/api-keys').send({ role: 'admin', toolset: 'support' }).expect(400);
  });

  it('stop at 1,000 working keys, also when the last ones are asked for together', async () => {
    const admin = await adminOf('many');
    const create = () => admin.post('/api-keys').send({ role: 'reader' });
    const statuses: number[] = [];
    while (statuses.length < 1005) {
      const answers = await Promise.all(Array.from({ length: 15 }, create));
      statuses.push(...answers.map(({ status }) => status));
    }
    expect(statuses.filter((status) => status !== 200)).toEqual([429, 429, 429, 429, 429]);
    const [{ id }] = (await admin.get('/api-keys').expect(200)).body;
    await admin.delete(`/api-keys/${id}`).expect(204);
    await create().expect(200);
  }, 180_000);

  it('do not let a key revoke itself', async () => {
    const [{ id, isCurrent }] = (await server.api().get('/api-keys').expect(200)).body;
    expect(isCurrent).toBe(true);
    await server.api().delete(`/api-keys/${id}`).expect(409);
  });
});

describe.skipIf(NO_BROWSER)("the standalone server's console", () => {
  const open = useConsole(() => `${server.url}/mcp/console`);
  beforeAll(giveConsoleToCommand);

  async function signInAs(claims: object, route = '') {
    const tab = await open(undefined, route);
    await tab.field('API key or token').fill(await issuer.sign({ sub: 'ada', ...claims }));
    await tab.press('Sign in');
    return tab;
  }

  it('signs in with an OIDC token, and not with one that has expired', async () => {
    const { page, go, field, press, shows } = await signInAs({
      org: 'acme',
      role: 'agent',
      exp: 1,
    });
    await shows('This key was not accepted.');
    await field('API key or token').fill(
      await issuer.sign({ org: 'acme', sub: 'grace', role: 'agent' }),
    );
    await press('Sign in');
    await shows('Your connectors');
    expect(await page.locator('.account').innerText()).toMatch(/grace\s+agent · acme/);
    await go('api-keys');
    await shows('This page needs the admin role');
  });

  it('makes and revokes keys, and no new toolset revives those of a deleted one', async () => {
    const admin = await adminOf('keys');
    await admin.put('/toolsets/support').send({}).expect(200);
    const { page, field, press, follow, confirm, shows, traces } = await signInAs(
      { org: 'keys', role: 'admin' },
      'api-keys',
    );
    const create = async (description: string, toolset: string) => {
      await press('New API key');
      await field('What it is for').fill(description);
      await field('Toolset').selectOption(toolset);
      await expectAccessible(page, 'new key');
      await press('Create');
      const key = await page.locator('dialog code').first().innerText();
      await expectAccessible(page, 'made key');
      await confirm('Done');
      await expect.poll(traces).not.toContain(key);
      await server.api(key).get('/tools').expect(200);
      return async () => (await server.api(key).get('/tools')).status;
    };
    const whole = await create('Nightly job', 'The whole catalog');
    const confined = await create('Support agent', 'support');
    await expectAccessible(page, 'API keys');

    await follow('Toolsets');
    await press('Delete');
    await shows('are revoked for good');
    await confirm('Delete');
    await shows('No toolsets yet');
    await admin
      .put('/toolsets/support')
      .send({ tools: ['*'] })
      .expect(200);
    await expect.poll(confined).toBe(401);
    expect(await whole()).toBe(200);

    await follow('API keys');
    await shows('Revoked');
    await press('Revoke');
    await confirm('Revoke');
    await expect.poll(whole).toBe(401);
  });
});
