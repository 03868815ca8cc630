import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { request } from 'undici';
import { boot } from '../harness/app.mjs';
import { median, milliseconds, range } from '../harness/measure.mjs';
import { operationsOn } from './sweep-operations.mjs';
import { fillTenant } from './sweep-tenant.mjs';

const CONNECTORS = 20;

const tenants = new Map();
let app;

/** Fills one tenant for each size. Returns the names of the operations. */
export async function start(options, origin, sizes) {
  app = await boot({
    ...options,
    encryptionKeys: [randomBytes(32).toString('base64')],
    secretStore: 'database',
    personalServers: true,
    oauthCallbackBaseUri: 'http://127.0.0.1',
    quotas: [{ calls: 1e9, per: 'day', scope: 'user', server: 'captured' }],
    connectors: range(CONNECTORS).map((n) => ({
      name: `connector${n}`,
      endpoint: `${origin}/connector${n}?tools=20`,
    })),
  });
  let operations;
  for (const [tenant, size] of Object.entries(sizes)) {
    const filled = await fillTenant(app, origin, tenant, size);
    operations = operationsOn(app, filled);
    tenants.set(tenant, { caller: filled.caller, operations });
  }
  return Object.keys(operations);
}

export const stop = () => app.close();

async function byRoute({ tenantId }, { verb, path, headers, body, isStream }) {
  const response = await request(`${app.url}/${path}`, {
    method: verb,
    headers: {
      'x-tenant': tenantId,
      accept: path === 'gateway' ? 'application/json, text/event-stream' : 'application/json',
      ...(body && { 'content-type': 'application/json' }),
      ...headers,
    },
    body: JSON.stringify(body),
  });
  if (isStream && response.statusCode === 200)
    return void response.body.on('error', () => {}).destroy();
  const text = await response.body.text();
  // The gateway answers a failure with a 200.
  const succeeded = response.statusCode < 300 && (path !== 'gateway' || text.includes('"result"'));
  if (!succeeded) assert.fail(`${verb} ${path} answered ${response.statusCode}: ${text}`);
}

const byService = (caller, { method: [service, name, ...args] }) => service[name](caller, ...args);

/** The median milliseconds of an operation by its route and by its service, after a warm-up. */
export async function time(tenant, name, times) {
  const { caller, operations } = tenants.get(tenant);
  const samples = { route: [], service: [] };
  for (const _ of range(times + 1)) {
    const first = await operations[name]();
    if (first.verb)
      samples.route.push(await milliseconds(() => byRoute(first.caller ?? caller, first)));
    if (!first.method?.length) continue;
    const second = first.verb ? await operations[name]() : first;
    samples.service.push(await milliseconds(() => byService(second.caller ?? caller, second)));
  }
  return { route: median(samples.route.slice(1)), service: median(samples.service.slice(1)) };
}
