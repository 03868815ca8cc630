import { ConfigService } from '@nestjs/config';
import fc from 'fast-check';
import { afterEach, expect, it, vi } from 'vitest';
import { ConfigSecretResolver } from './config-secret-resolver';
import { Secrets } from './secrets';

const PREFIX = 'Tracon:McpSecrets:';
const space = { allowedConfigurationPrefix: PREFIX, defaultTenantId: 'default' };
const secretsIn = (nested = {}) =>
  new Secrets(new ConfigSecretResolver(new ConfigService(nested)), {}, space);

const serverOf = (tenantId) => ({ tenantId, userId: '', connector: null, definition: {} });

afterEach(() => vi.unstubAllEnvs());

it('reads a variable before nested configuration, without the spaces around it', async () => {
  vi.stubEnv('Tracon__McpSecrets__acme__A', ' from the environment\r\n');
  const secrets = secretsIn({ Tracon: { McpSecrets: { acme: { A: 'hidden', B: 'nested' } } } });
  expect(await secrets.read(serverOf('acme'), `${PREFIX}acme:A`)).toBe('from the environment');
  expect(await secrets.read(serverOf('acme'), `${PREFIX}acme:B`)).toBe('nested');
});

it.each(['Missing', 'Number', 'acme', 'constructor', 'toString', 'Blank'])(
  'names the variable to set for %s, which is no string',
  async (name) => {
    const secrets = secretsIn({
      Tracon: { McpSecrets: { Number: 5, Blank: ' ', acme: { A: 'x' } } },
    });
    await expect(secrets.read(serverOf('default'), PREFIX + name)).rejects.toMatchObject({
      code: 'server_misconfigured',
      message: expect.stringContaining(`Tracon__McpSecrets__${name}`),
    });
  },
);

it("keeps a failing resolver's message to itself", async () => {
  const resolver = { resolve: () => Promise.reject(new Error('vault token s.abc was refused')) };
  await expect(
    new Secrets(resolver, {}, space).read(serverOf('default'), `${PREFIX}A`),
  ).rejects.toThrow(`The secret store failed to read ${PREFIX}A.`);
});

it("lets no key name reach another tenant's value, or anything outside the prefix", async () => {
  const tenants = ['default', 'a', 'A', 'a_b', 'a.b', 'a-b', 'b', 'Key'];
  const strangers = ['a_', '_a', 'a__b', 'a:b', '__proto__', 'a[b]', '..'];
  const nested = { Secret: 'outside', Tracon: { Other: 'outside', McpSecrets: {} } };
  for (const tenant of tenants) {
    nested.Tracon.McpSecrets[tenant] = { N: tenant, b: { N: tenant } };
    for (const name of ['Key', '_Key', 'b__Key']) {
      vi.stubEnv(`Tracon__McpSecrets__${tenant}__${name}`, tenant);
    }
  }
  vi.stubEnv('Tracon__McpSecrets__Key', 'default');
  vi.stubEnv('Secret', 'outside');
  const secrets = secretsIn(nested);

  const tenant = fc.constantFrom(...tenants, ...strangers);
  const word = fc.oneof(
    tenant,
    fc.constantFrom('Key', 'Key', 'N', 'N', '_Key', 'Secret', 'Other', ''),
  );
  const mark = fc.constantFrom(':', ':', ':', '__', '_', '.', '[', ']', '/', ':..:');
  let reads = 0;
  await fc.assert(
    fc.asyncProperty(
      tenant,
      fc.constantFrom('own', 'own', PREFIX, PREFIX, 'Tracon__McpSecrets__', 'Tracon:', ''),
      fc.array(fc.tuple(word, mark), { maxLength: 2 }),
      word,
      async (tenantId, start, path, last) => {
        const key =
          (start === 'own' ? `${PREFIX}${tenantId}:` : start) + path.flat().join('') + last;
        const value = await secrets.read(serverOf(tenantId), key).catch(() => undefined);
        if (value !== undefined) reads++;
        expect([tenantId, undefined]).toContain(value);
      },
    ),
    { numRuns: 20_000 },
  );
  expect(reads).toBeGreaterThan(200);
});
