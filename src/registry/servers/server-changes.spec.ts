import { expect, it, onTestFinished } from 'vitest';
import { inspectDefinition } from './rules/server-rules';
import { destinationOf, newServer, revise } from './server-changes';
import { DEFAULTS, FIELDS, withDefaults } from './server-definition';

const endpoint = 'https://mcp.example.com/mcp';
const serverWith = (fields = {}) =>
  Object.assign(
    newServer(
      { tenantId: 'acme', userId: '', name: 'demo' },
      withDefaults({ endpoint, ...fields }),
    ),
    { id: 'id' },
  );

const PLAIN_HASH = '4BwJjPCMAXsT0B1MELNjU7RibSKDoIKUHZIWby8_TWI';

it('gives the destinations that stored rules hold', () => {
  expect(destinationOf(serverWith())).toBe(PLAIN_HASH);
  expect(destinationOf(serverWith({ enabled: false, description: 'Docs' }))).toBe(PLAIN_HASH);
  const fields = { transport: 'Sse', headers: { 'X-Team': 'a' }, oauthEnabled: true };
  expect(destinationOf(serverWith(fields))).toBe('1FVqppsaGUxnQeicXzFWDGmZw4tovSaq5_mllPo7iuU');
});

it.each([true, false])(
  'keeps destinations beside a new field (changesDestination: %s)',
  (changesDestination) => {
    Object.assign(FIELDS, { proxies: { default: [], changesDestination } });
    onTestFinished(() => void Reflect.deleteProperty(FIELDS, 'proxies'));
    const server = serverWith({ proxies: [] });
    const changed = revise(server, serverWith({ proxies: ['eu'] }).definition);

    expect(destinationOf(server)).toBe(PLAIN_HASH);
    expect(destinationOf(changed) !== PLAIN_HASH).toBe(changesDestination);
    expect(changed.connectionId !== server.connectionId).toBe(changesDestination);
  },
);

it('accepts every field at its default', () => {
  expect(inspectDefinition(DEFAULTS)).toEqual({ changes: DEFAULTS, problems: [] });
});
