import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type CryptoKey, SignJWT, UnsecuredJWT, exportJWK, generateKeyPair } from 'jose';
import supertest from 'supertest';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { createDatabase } from '../support/database';
import { type Standalone, createSeededWorkspace, startStandalone } from '../support/standalone';

let issuer: string;
let signingKey: CryptoKey;
let issuerIsUp = false;
let server: Standalone;
const cleanUps: (() => unknown)[] = [];

const claims = (changes = {}) => ({
  iss: issuer,
  aud: 'catalog',
  sub: 'ada',
  exp: Math.floor(Date.now() / 1000) + 600,
  org: 'acme',
  realm: { roles: ['billing', 'operator'] },
  ...changes,
});
const sign = (changes = {}, key = signingKey) =>
  new SignJWT(claims(changes)).setProtectedHeader({ alg: 'ES256' }).sign(key);
const me = async (token: string | Promise<string>) => server.api(await token).get('/me');

beforeAll(async () => {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  signingKey = privateKey;
  const keys = [await exportJWK(publicKey)];
  const provider = createServer(({ url }, response) => {
    const document = url === '/keys' ? { keys } : { issuer, jwks_uri: `${issuer}keys` };
    response.writeHead(issuerIsUp ? 200 : 502).end(JSON.stringify(document));
  }).listen(0, '127.0.0.1');
  await once(provider, 'listening');
  issuer = `http://127.0.0.1:${(provider.address() as AddressInfo).port}/`;

  const database = await createDatabase();
  const { url } = database.options;
  const workspace = await createSeededWorkspace({
    ...(url && { DATABASE_URL: url }),
    OIDC_ISSUER: issuer,
    OIDC_AUDIENCE: 'catalog',
    OIDC_TENANT_CLAIM: 'org',
    OIDC_ROLE_CLAIM: 'realm.roles',
  });
  cleanUps.push(() => provider.close(), database.drop, workspace.remove);
  server = await startStandalone(workspace);
});

afterAll(async () => {
  await server?.stop();
  for (const cleanUp of cleanUps) await cleanUp();
});

it('serves API keys while the issuer is down, and tokens once it is back', async () => {
  expect((await me(server.key!)).status).toBe(200);
  expect((await me(sign())).status).toBe(503);
  issuerIsUp = true;
  await expect
    .poll(async () => (await me(sign())).body)
    .toEqual({ tenantId: 'acme', userId: 'ada', role: 'operator' });
});

it.each([
  ['another audience', { aud: 'mail' }, 401],
  ['another issuer', { iss: 'https://id.example.com/' }, 401],
  ['its time past', { exp: 1 }, 401],
  ['no expiry', { exp: undefined }, 401],
  ['no tenant', { org: undefined }, 401],
  ['no role', { realm: { roles: ['billing'] } }, 403],
])('refuses a token with %s', async (_, changes, status) => {
  expect((await me(sign(changes))).status).toBe(status);
});

it("takes the caller's groups from the token", async () => {
  expect((await me(sign({ groups: ['finance', 'ops'] }))).body.groups).toEqual(['finance', 'ops']);
});

it('refuses a token that the issuer did not sign', async () => {
  const tokens = [
    sign({}, (await generateKeyPair('ES256')).privateKey),
    new SignJWT(claims()).setProtectedHeader({ alg: 'HS256' }).sign(new Uint8Array(32)),
    new UnsecuredJWT(claims()).encode(),
    'not.a.token',
  ];
  for (const token of tokens) expect((await me(token)).status).toBe(401);
});

it('names the issuer to MCP clients', async () => {
  const { headers } = await supertest(server.url).post('/mcp/gateway').send({}).expect(401);
  const [, metadataUrl] = /resource_metadata="([^"]+)"/.exec(headers['www-authenticate']!)!;
  const { body } = await supertest(metadataUrl!).get('').expect(200);
  expect(body.authorization_servers).toEqual([issuer]);
});

it("does not open the issuer's address to tenants", async () => {
  const { body } = await server.api().put('/mcp-servers/id').send({ endpoint: issuer }).expect(400);
  expect(body.detail).toContain('private address');
});

it('ends an event stream when its token expires, and no other', async () => {
  const open = async (changes) => {
    const headers = { authorization: `Bearer ${await sign(changes)}` };
    const response = await fetch(`${server.url}/mcp/api/events`, { headers });
    expect(response.status).toBe(200);
    return response.body.getReader();
  };
  const readToEnd = async (reader) => {
    while (!(await reader.read()).done);
  };
  const lasting = await open({ exp: 2 ** 32 });
  const stillOpen = readToEnd(lasting);
  // It has expired, but is within the tolerance for clocks that differ.
  const expiring = await open({ exp: Math.floor(Date.now() / 1000) - 1 });
  await expect(readToEnd(expiring)).rejects.toThrow('terminated');
  await lasting.cancel();
  await expect(stillOpen).resolves.toBeUndefined();
});
