import { readFileSync } from 'node:fs';
import { Validator } from '@seriousme/openapi-schema-validator';
import { afterAll, beforeAll, expect, it } from 'vitest';
import ofHosts from '../../src/core/http/openapi/openapi.json';
import { checkedClient, defaultsOf, operationsOf } from '../support/openapi';
import { expectLimitsHold } from '../support/openapi-probes';
import { guardedRoutesOf } from '../support/routes';
import { type Standalone, createSeededWorkspace, startStandalone } from '../support/standalone';

let workspace: Awaited<ReturnType<typeof createSeededWorkspace>>;
let server: Standalone;
let document;
let headers;
beforeAll(async () => {
  workspace = await createSeededWorkspace();
  server = await startStandalone(workspace);
  document = (await server.api().get('/openapi.json').expect(200)).body;
  headers = { 'x-api-key': server.key };
});
afterAll(async () => {
  await server.stop();
  await workspace.remove();
});

const isAdded = (route: string) => !operationsOf(ofHosts).has(route);

it("is valid OpenAPI 3.1, with all that a host's document has", async () => {
  expect(await new Validator().validate(structuredClone(document))).toEqual({ valid: true });
  expect(document.paths).toMatchObject(ofHosts.paths);
  expect(document.security).toEqual([{ bearer: [] }, { apiKey: [] }]);
});

it('adds every route that only the standalone server has', () => {
  const modules = import.meta.glob('../../src/standalone/**/*.controller.ts', { eager: true });
  const guarded = guardedRoutesOf(Object.values(modules).flatMap(Object.values)).map(
    ({ method, path, role }) => `${method} /${path.replace(/:(\w+)/g, '{$1}')} ${role}`,
  );
  // The front door has no router that could be asked.
  const frontDoor = readFileSync('src/standalone/server/front-door.ts', 'utf8');
  const open = frontDoor.match(/(?<=')\/\w*(?=')/g).map((path) => `GET ${path} open`);

  const added = [...operationsOf(document)]
    .filter(([route]) => isAdded(route))
    .map(([route, operation]) => `${route} ${operation['x-role'] ?? 'open'}`);
  expect(new Set(added)).toEqual(new Set([...guarded, ...open]));
});

it('describes their real answers and defaults', async () => {
  const { send, expectSuccessesSeen } = checkedClient(document, server.url, headers);
  const { id, groups, userId } = await send('POST /api-keys', { role: 'agent' });
  expect(defaultsOf(document.components.schemas.McpTenantKeyRequest.properties)).toEqual({
    groups,
    actsAsMe: userId === 'admin',
  });
  await send('GET /api-keys');
  await send(`DELETE /api-keys/{id=${id}}`);
  await send('GET /', undefined, {}, 302);
  for (const path of ['healthz', 'readyz', 'metrics']) await send(`GET /${path}`);
  expectSuccessesSeen(isAdded);
});

it('takes what is at a limit of a new key, and nothing past it', async () => {
  const route = 'POST /api-keys';
  await expectLimitsHold(document, route, operationsOf(document).get(route), {
    origin: server.url,
    headers,
    examples: { body: { role: 'agent' } },
    // A key's toolset must exist, which one with a bad name cannot.
    prepare: ({ body }: any) =>
      server.api().put(`/toolsets/${encodeURIComponent(body.toolset ?? 'unused')}`),
    lookups: /groups that you are in/,
  });
});
