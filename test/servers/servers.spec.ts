import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { McpServersService } from '../../src';
import { Database } from '../../src/core/database/database';
import { type TestApp, type TestTenant, startApp } from '../support/app';
import { POSTGRES_URL } from '../support/database';

let app: TestApp;
let tenant: TestTenant;
// With connections off, these endpoints are only ever stored.
beforeAll(async () => void (app = await startApp({ enabled: false, maxServersPerTenant: 3 })));
beforeEach(() => void (tenant = app.tenant()));
afterAll(() => app.close());

const endpoint = 'https://mcp.example.com/mcp';
const put = (fields = {}, name = 's') =>
  tenant.admin.put(`/mcp-servers/${name}`).send({ endpoint, ...fields });
const patch = (fields) => tenant.admin.patch('/mcp-servers/s').send(fields);
const key = (name = 'Key') => `Tracon:McpSecrets:${tenant.id}:${name}`;
const storedHeaders = async () =>
  (
    await app.sql('SELECT definition FROM mcp.server_definitions WHERE tenant_id = $1', [tenant.id])
  )[0].definition.headers;

describe('saving', () => {
  it('needs only an endpoint, and asks for approval by default', async () => {
    const { body } = await put().expect(200);
    expect(body).toMatchObject({
      id: expect.stringMatching(/^[0-9a-f]{8}-[0-9a-f]{4}-7/),
      tenantId: tenant.id,
      name: 's',
      endpoint,
      enabled: true,
      transport: 'Auto',
      requiresApproval: true,
      oauthEnabled: false,
      updatedAt: body.createdAt,
    });
    expect((await tenant.as('reader').get('/mcp-servers')).body).toEqual([body]);
  });

  it('shows only admins a part of the endpoint that could be a token', async () => {
    const token = 'a1'.repeat(10);
    const secret = `https://mcp.example.com/s/${token}/mcp?v=2&id=${token}`;
    expect((await put({ endpoint: secret }).expect(200)).body.endpoint).toBe(secret);
    const operator = tenant.as('operator');
    const shown = { endpoint: 'https://mcp.example.com/s/***/mcp?v=2&id=***' };
    expect((await operator.get('/mcp-servers/s')).body).toMatchObject(shown);
    expect((await operator.get('/mcp-servers')).body).toMatchObject([shown]);
  });

  it('reads values as people type them', async () => {
    const { body } = await put({
      endpoint: ` ${endpoint}\r\n`,
      transport: 'streamablehttp ',
      oauthAuthorizationMode: 'CLIENTCREDENTIALS',
      headerConfigurationKeys: { ' X-Api-Key': `${key()} ` },
      oauthClientId: '',
    }).expect(200);
    expect(body).toMatchObject({
      endpoint,
      transport: 'StreamableHttp',
      oauthAuthorizationMode: 'ClientCredentials',
      headerConfigurationKeys: { 'X-Api-Key': key() },
      oauthClientId: null,
    });
  });

  it('takes back what it returns, unchanged, and ignores read-only fields', async () => {
    const { body } = await put({ description: `it's "quoted"; --` });
    const again = await put({ ...body, tenantId: 'other', name: 'other', version: 9 }).expect(200);
    expect(again.body).toEqual(body);
  });

  it('replaces with PUT and merges with PATCH, keeping the id', async () => {
    const first = await put({ description: 'one', requiresApproval: false });
    const same = { id: first.body.id, createdAt: first.body.createdAt };
    expect((await patch({ description: 'two' })).body).toMatchObject({
      ...same,
      requiresApproval: false,
      version: 2,
    });
    expect((await put()).body).toMatchObject({
      ...same,
      description: null,
      requiresApproval: true,
    });
    await tenant.admin.delete('/mcp-servers/s').expect(204);
    await patch({}).expect(404);
    await tenant.admin.delete('/mcp-servers/s').expect(404);
  });

  it('honours If-Match and If-None-Match', async () => {
    await put().set('if-match', '*').expect(412);
    const { etag } = (await put().set('if-none-match', '*').expect(200)).headers;
    await put().set('if-none-match', '*').expect(412);
    const racers = await Promise.all(
      ['a', 'b'].map((description) => patch({ description }).set('if-match', etag)),
    );
    expect(racers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 412]);
    await tenant.admin.delete('/mcp-servers/s').set('if-match', etag).expect(412);
    await tenant.admin.delete('/mcp-servers/s').set('if-match', 'W/"2"').expect(204);
  });
});

describe('names', () => {
  it.each(['a.b', 'a%20b', 'x'.repeat(41), '%00', '%E6%97%A5'])('refuses %s', async (name) => {
    expect((await put({}, name).expect(400)).body.errors).toMatchObject([{ field: 'name' }]);
    await tenant.admin.get(`/mcp-servers/${name}`).expect(404);
  });

  it('refuses one that would share tool names with another, even in a race', async () => {
    const racers = await Promise.all([put({}, 'a'), put({}, 'a_b')]);
    expect(racers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 409]);
    await put({}, 'ab').expect(200);
    await put({}, 'ab_').expect(409);
  });

  it('caps the servers of a tenant', async () => {
    for (const name of ['a', 'b', 'c']) await put({}, name).expect(200);
    await put({}, 'd').expect(429).expect('retry-after', '60');
    await put({ description: 'still editable' }, 'c').expect(200);
  });
});

describe('plain headers', () => {
  const headers = { 'X-Region': 'planted-region' };

  it('are masked in every answer, and only named in the audit trail', async () => {
    expect((await put({ headers })).body.headers).toEqual({ 'X-Region': '***' });
    await put({ headers: { 'X-Region': 'planted-other' } });
    await put({ headers: { 'X-Region': '***' } }).expect(400);
    expect((await tenant.admin.get('/mcp-servers')).text).not.toContain('planted');
    await tenant.admin.delete('/mcp-servers/s');

    const audit = await tenant.admin.get('/audit');
    expect(audit.text).not.toContain('planted');
    expect(audit.body.items).toMatchObject([
      { action: 'server.deleted', userId: 'admin', target: 's' },
      { action: 'server.updated', details: { after: { headers: ['X-Region'] } } },
      { action: 'server.created', details: { after: { endpoint, headers: ['X-Region'] } } },
    ]);
  });

  it('are kept when left out and cleared by {}', async () => {
    await put({ headers });
    await put({ endpoint: `${endpoint}/v2` }).expect(200);
    await patch({ description: 'x' }).expect(200);
    expect(await storedHeaders()).toEqual(headers);
    await put({ headerConfigurationKeys: { 'x-region': key() } }).expect(400);
    await put({ headers: {} });
    expect(await storedHeaders()).toEqual({});
  });

  it('do not follow the endpoint to another origin', async () => {
    await put({ headers, headerConfigurationKeys: { Authorization: key() } });
    const moved = { endpoint: 'https://other.example.com/mcp' };
    for (const request of [put(moved), patch(moved)]) {
      const { body } = await request.expect(400);
      expect(body.errors.map(({ field }) => field)).toEqual(['headers', 'headerConfigurationKeys']);
    }
    await put({ ...moved, headers, headerConfigurationKeys: {} }).expect(200);
  });
});

describe('a definition that breaks a rule', () => {
  it.each([
    [{ endpoint: undefined }, 'endpoint'],
    [{ endpoint: 'mcp.example.com' }, 'endpoint'],
    [{ endpoint: 'file:///planted' }, 'endpoint'],
    [{ endpoint: 'https://me:planted@mcp.example.com' }, 'endpoint'],
    [{ endpoint: `${endpoint}?apiKey=planted` }, 'endpoint'],
    [{ endpoint: `${endpoint}?access_token=planted` }, 'endpoint'],
    [{ endpoint: 'http://127.0.0.2/mcp' }, 'endpoint'],
    [{ endpoint: 'http://0x7f000002/mcp' }, 'endpoint'],
    [{ endpoint: 'http://mcp.example.com', oauthEnabled: true }, 'endpoint'],
    [{ headers: { Authorization: 'planted' } }, 'headers.Authorization'],
    [{ headers: { 'Authorization: planted': '' } }, 'headers'],
    [{ headerConfigurationKeys: { A: 'Bearer planted' } }, 'headerConfigurationKeys.A'],
    [{ headerConfigurationKeys: { A: 'Tracon:McpSecrets:planted' } }, 'headerConfigurationKeys.A'],
    [
      { queryConfigurationKeys: { a: 'Tracon:McpSecrets:planted:Key' } },
      'queryConfigurationKeys.a',
    ],
    [{ oauthClientSecretConfigurationKey: 'planted' }, 'oauthClientSecretConfigurationKey'],
    [{ authorizationConfigurationKey: 'planted' }, 'authorizationConfigurationKey'],
    [{ transport: 'planted' }, 'transport'],
    [{ blockedTools: Array(200).fill('planted*') }, 'blockedTools'],
    [{ allowedTools: Array(200).fill('planted?') }, 'allowedTools'],
    [{ requiresApproval: 'false' }, 'requiresApproval'],
    [{ requiresApproval: null }, 'requiresApproval'],
    [{ requireApproval: false }, 'requireApproval'],
    [{ headers: ['planted'] }, 'headers'],
    [{ description: 'planted\0' }, 'description'],
    [{ description: 'planted\ud800' }, 'description'],
  ])('%j is refused over REST and by the service, without its value', async (fields, field) => {
    const response = await put(fields)
      .expect(400)
      .expect('content-type', /application\/problem\+json/);
    expect(response.body).toMatchObject({ code: 'invalid_request', errors: [{ field }] });
    expect(response.text).not.toContain('planted');

    const saving = app.get(McpServersService).save(tenant.caller(), 's', { endpoint, ...fields });
    await expect(saving).rejects.toMatchObject({ details: { errors: response.body.errors } });
    expect((await tenant.admin.get('/mcp-servers')).body).toEqual([]);
    expect((await tenant.admin.get('/audit')).body.items).toEqual([]);
  });

  it('is told of every problem at once, and of what replaces an old field', async () => {
    const broken = {
      endpoint: 'nope',
      headers: { Cookie: 'x' },
      headerConfigurationKeys: { A: 'x' },
    };
    expect((await put(broken)).body.errors).toHaveLength(3);
    const { body } = await put({ ...broken, authorizationConfigurationKey: 'x', enabled: 1 });
    expect(body.errors).toHaveLength(5);
    expect(body.detail).toContain('use headerConfigurationKeys["Authorization"]');
  });

  it('may not send credentials over plain http to a public host', async () => {
    const headerConfigurationKeys = { Authorization: key() };
    await put({ endpoint: 'http://mcp.example.com', headerConfigurationKeys }).expect(400);
    await put({ endpoint: 'http://127.0.0.1:1', headerConfigurationKeys }).expect(200);
  });

  it('may name a flat key only in the default tenant', async () => {
    tenant = app.tenant('default');
    await put({ headerConfigurationKeys: { A: 'Tracon:McpSecrets:Flat' } }).expect(200);
    await put({ headerConfigurationKeys: { A: 'Tracon:McpSecrets:acme:Key' } }).expect(400);
    await put({ headerConfigurationKeys: { A: 'Tracon:McpSecrets:acme__Key' } }).expect(400);
  });
});

it('pages and filters a history', async () => {
  for (const description of ['1', '2', '3', '4', '5']) await put({ description });
  const page = async (query) => (await tenant.admin.get('/audit').query(query).expect(200)).body;
  const first = await page({ limit: 3 });
  const second = await page({ limit: 3, cursor: first.nextCursor });
  const all = [...first.items, ...second.items];
  expect(all.map(({ details }) => details.after.description)).toEqual(['5', '4', '3', '2', '1']);
  expect(second.nextCursor).toBeNull();
  expect((await page({ action: 'server.created' })).items).toEqual([all[4]]);
  expect((await page({ from: '2020-01-01', to: '2999-01-01T00:00Z' })).items).toEqual(all);
  expect((await page({ to: '2020-01-01' })).items).toEqual([]);
  for (const query of [
    { limit: 0 },
    { cursor: 'x' },
    { from: 'yesterday' },
    { target: '\0' },
    { nope: 1 },
  ]) {
    await tenant.admin.get('/audit').query(query).expect(400);
  }
});

it('ends a page of large entries early, and loses none of them', async () => {
  const saves = Array.from({ length: 24 }, (_, index) => String(index));
  for (const description of saves) {
    const blockedTools = Array.from({ length: 500 }, () => description.padEnd(256, '_'));
    await put({ description, blockedTools }).expect(200);
  }
  const first = (await tenant.admin.get('/audit').expect(200)).body;
  const second = (await tenant.admin.get('/audit').query({ cursor: first.nextCursor })).body;
  const all = [...first.items, ...second.items];
  expect(first.items.length).toBeLessThan(saves.length);
  expect(all.map(({ details }) => details.after.description)).toEqual(saves.toReversed());
  expect(second.nextCursor).toBeNull();
});

it.skipIf(!POSTGRES_URL)("leaves the database to others while a tenant's saves wait", async () => {
  const waiting = () =>
    app.sql(`SELECT FROM pg_locks JOIN pg_database ON oid = database
             WHERE datname = current_database() AND NOT granted`);
  const save = (description) =>
    app.get(McpServersService).save(tenant.caller(), 's', { endpoint, description });

  const saves = await app.get(Database).transaction(async (tx) => {
    await tx.lock(`servers:${tenant.id}`);
    const started = Array.from({ length: 30 }, (_, index) => save(String(index)));
    await expect.poll(waiting).toHaveLength(1);
    await app.tenant().admin.put('/mcp-servers/s').send({ endpoint }).expect(200);
    return started;
  });
  expect(new Set((await Promise.all(saves)).map(({ version }) => version)).size).toBe(30);
});
