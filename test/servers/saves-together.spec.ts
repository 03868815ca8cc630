import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { McpAuditService, McpServersService } from '../../src';
import { type TestApp, startApp } from '../support/app';

let app: TestApp;
let caller;
// With connections off, these endpoints are only ever stored.
beforeAll(async () => void (app = await startApp({ enabled: false, maxServersPerTenant: 5 })));
beforeEach(() => void (caller = { tenantId: app.tenant().id, userId: 'ann', role: 'admin' }));
afterAll(() => app.close());

const endpoint = 'https://mcp.example.com/mcp';
const servers = () => app.get(McpServersService);
const save = (name, fields = {}, options = {}) =>
  servers().save(caller, name, { endpoint, ...fields }, options);
const outcomesOf = (writes) =>
  Promise.all(
    writes.map((write) => write.then(() => 'done').catch(({ code }) => code ?? 'failed')),
  );
const storedNames = async () => (await servers().list(caller)).map(({ name }) => name);
async function auditTrail() {
  const { items } = await app.get(McpAuditService).list(caller);
  return items.map(({ action, target }) => `${action} ${target}`).reverse();
}

it('stores new servers in one transaction, and audits them in order', async () => {
  await Promise.all(['c', 'a', 'b'].map((name) => save(name)));
  const transactions = await app.sql(
    'SELECT DISTINCT xmin::text FROM mcp.server_definitions WHERE tenant_id = $1',
    [caller.tenantId],
  );
  expect(transactions).toHaveLength(1);
  expect(await auditTrail()).toEqual(['server.created c', 'server.created a', 'server.created b']);
});

it('refuses each save as it would if they came one after another', async () => {
  const outcomes = await outcomesOf([
    save('a'),
    save('a_b'),
    save('bad', { endpoint: 'ftp://mcp.example.com' }),
    save('absent', {}, { ifMatch: [1] }),
    save('a', {}, { ifAbsent: true }),
    ...['b', 'c', 'd', 'e', 'f'].map((name) => save(name)),
  ]);
  expect(outcomes).toEqual([
    'done',
    'conflict',
    'invalid_request',
    'precondition_failed',
    'precondition_failed',
    'done',
    'done',
    'done',
    'done',
    'limit_exceeded',
  ]);
  expect(await storedNames()).toEqual(['a', 'b', 'c', 'd', 'e']);
  expect(await auditTrail()).toHaveLength(5);
});

it('lets a save see the one before it of the same name', async () => {
  const saved = await Promise.all([save('a'), save('a', { description: 'Later' }), save('b')]);
  expect(saved.map(({ version }) => version)).toEqual([1, 2, 1]);
  expect(saved[1].id).toBe(saved[0].id);
  expect(await auditTrail()).toEqual(['server.created a', 'server.updated a', 'server.created b']);
});

it('stores the others when the database refuses one', async () => {
  await app.sql(
    `ALTER TABLE mcp.server_definitions ADD CONSTRAINT refuses CHECK (name <> 'refused')`,
  );
  const outcomes = await outcomesOf(['a', 'refused', 'b'].map((name) => save(name)));
  expect(outcomes.map((outcome) => outcome === 'done')).toEqual([true, false, true]);
  expect(await storedNames()).toEqual(['a', 'b']);
  expect(await auditTrail()).toEqual(['server.created a', 'server.created b']);
});
