import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { inspect } from 'node:util';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { SecretStore } from '../../src';
import { PeriodicTasks } from '../../src/core/schedule/periodic-tasks';
import { storageName } from '../../src/registry/credentials/store/storage-name';
import { VaultClient } from '../../src/registry/credentials/store/vault-client';
import { VaultSecretStore } from '../../src/registry/credentials/store/vault-secret-store';
import { startApp } from '../support/app';
import { newKey } from '../support/secret-store';
import { NO_VAULT, startVault } from '../support/vault';

const VALUE = 'planted-value';
const [, POLICY] = /```hcl\n([^]*?)```/.exec(readFileSync('docs/secrets.md', 'utf8'));

function storeAt({ url, token = 'planted-token', mount = 'secret', timeout }) {
  const store = new VaultSecretStore(
    new VaultClient({ url, token }, timeout),
    mount,
    new PeriodicTasks(),
  );
  onTestFinished(() => store.onApplicationShutdown());
  return store;
}

/** Each operation must fail for this reason, and its error must hold neither the token nor the value. */
async function expectFailures(store, reason, token = 'planted-token') {
  const key = newKey();
  for (const operation of [
    () => store.resolve(key, 'acme'),
    () => store.save(key, VALUE, 'acme'),
    () => store.remove(key, 'acme'),
  ]) {
    const error = await operation().catch((thrown) => thrown);
    expect(error?.message).toMatch(reason);
    expect(inspect(error)).not.toContain(VALUE);
    expect(inspect(error)).not.toContain(token);
  }
}

describe.skipIf(NO_VAULT)('with a real Vault', () => {
  let vault;
  beforeAll(async () => void (vault = await startVault()));
  afterAll(() => vault?.stop());

  async function mountKv(mount, version) {
    await vault.api('POST', `sys/mounts/${mount}`, { type: 'kv', options: { version } });
    // A new engine of version 2 refuses requests for a moment.
    const status = async () => (await vault.api('GET', `${mount}/data/none`)).status;
    await expect.poll(status).toBe(404);
  }

  it('needs no more than the documented policy', async () => {
    const store = storeAt({ url: vault.url, token: await vault.tokenWith(POLICY) });
    const key = newKey();
    await store.save(key, VALUE, 'acme');
    expect(await store.resolve(key, 'acme')).toBe(VALUE);
    await store.remove(key, 'acme');
    expect(await store.resolve(key, 'acme')).toBeUndefined();
  });

  async function appWith(token) {
    const app = await startApp({ secretStore: { vault: { url: vault.url, token } } });
    onTestFinished(app.close);
    return app;
  }

  const lookUp = (token) => vault.api('POST', 'auth/token/lookup', { token });

  it('keeps a periodic token alive, and says nothing of one that never expires', async () => {
    const withRoot = await appWith(vault.token);
    const app = await appWith(await vault.tokenWith(POLICY, { period: '5s' }));
    // A younger token that nobody renews serves as the clock.
    const unused = await vault.tokenWith(POLICY, { period: '6s' });
    await expect.poll(async () => (await lookUp(unused)).status).toBe(403);

    expect(await app.get(SecretStore).resolve(newKey(), 'acme')).toBeUndefined();
    expect([...withRoot.logs, ...app.logs].join()).not.toContain('renewed');
  });

  it('warns of a token that may not renew itself, and goes on using it', async () => {
    const token = await vault.tokenWith(POLICY.replace('renew-self', 'lookup-self'));
    const app = await appWith(token);
    await expect.poll(() => app.logs.join()).toContain('does not allow auth/token/renew-self');
    expect(app.logs.join()).not.toContain(token);
    expect(await app.get(SecretStore).resolve(newKey(), 'acme')).toBeUndefined();
  });

  it('destroys every version and the metadata', async () => {
    const [store, key] = [storeAt(vault), newKey()];
    const read = (kind, query = '') =>
      vault.api('GET', `secret/${kind}/mcp-catalog/${storageName(key, 'acme')}${query}`);
    await store.save(key, 'first', 'acme');
    await store.save(key, 'second', 'acme');
    expect((await read('data', '?version=1')).body.data.data).toEqual({
      tenantId: 'acme',
      key,
      value: 'first',
    });

    await store.remove(key, 'acme');
    const gone = { status: 404, body: { errors: [] } };
    expect([await read('metadata'), await read('data', '?version=1')]).toEqual([gone, gone]);
  });

  it('has no value for a secret that was deleted by hand', async () => {
    const [store, key] = [storeAt(vault), newKey()];
    await store.save(key, VALUE, 'acme');
    await vault.api('DELETE', `secret/data/mcp-catalog/${storageName(key, 'acme')}`);
    expect(await store.resolve(key, 'acme')).toBeUndefined();
  });

  it('works in a nested mount that requires check-and-set, and fails once that is gone', async () => {
    await mountKv('team/keys', '2');
    const configured = await vault.api('POST', 'team/keys/config', { cas_required: true });
    expect(configured.status).toBe(204);
    const [store, key] = [storeAt({ ...vault, mount: 'team/keys' }), newKey()];
    await store.save(key, VALUE, 'acme');
    expect(await store.resolve(key, 'acme')).toBe(VALUE);

    await vault.api('DELETE', 'sys/mounts/team/keys');
    await expectFailures(store, /404 .* "team\/keys"\. Check secretStore.vault.mount/, vault.token);
  });

  it('never reads a wrong mount as no value, and recovers when the mount is made', async () => {
    await mountKv('old', '1');
    for (const mount of ['old', 'cubbyhole', 'secret/deeper']) {
      await expectFailures(storeAt({ ...vault, mount }), 'no KV version 2 engine', vault.token);
    }
    const store = storeAt({ ...vault, mount: 'later' });
    await expectFailures(store, /"later".*no such mount/, vault.token);
    await mountKv('later', '2');
    expect(await store.resolve(newKey(), 'acme')).toBeUndefined();
  });

  it('names a wrong token, and a policy that is too narrow', async () => {
    await expectFailures(storeAt({ url: vault.url }), /403.*token is wrong/);
    const token = await vault.tokenWith('path "secret/data/other" { capabilities = ["read"] }');
    await expectFailures(storeAt({ url: vault.url, token }), /403.*policy/, token);
  });

  it('says that Vault is sealed', async () => {
    const sealed = await startVault();
    onTestFinished(sealed.stop);
    await sealed.api('PUT', 'sys/seal');
    await expectFailures(storeAt(sealed), /503.*sealed/, sealed.token);
  });
});

describe('with something else at the address', () => {
  async function listen(handler) {
    const server = createServer(handler).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const stop = () => server.close().closeAllConnections();
    onTestFinished(stop);
    return { url: `http://127.0.0.1:${server.address().port}`, stop };
  }

  /** Passes the check of the mount, and leaves every other request to `handler`. */
  const pastTheMount = (handler) =>
    listen((request, response) =>
      request.url.includes('/sys/')
        ? response.end(JSON.stringify({ data: { path: 'secret/', options: { version: '2' } } }))
        : handler(request, response),
    );

  it('goes on renewing the token after Vault has been away', async () => {
    const statuses = [200, 503, 503];
    let renewals = 0;
    const { url } = await listen((_, response) =>
      response
        .writeHead(statuses[renewals++] ?? 200)
        .end(JSON.stringify({ auth: { lease_duration: 1 } })),
    );
    storeAt({ url }).onApplicationBootstrap();
    await expect.poll(() => renewals).toBeGreaterThan(statuses.length + 1);
  });

  it('follows no redirect', async () => {
    const requests = [];
    const other = await listen((request, response) => response.end(String(requests.push(request))));
    const standby = await pastTheMount((_, response) =>
      response.writeHead(307, { location: other.url }).end(),
    );
    await expectFailures(storeAt(standby), /307.*Redirects are not followed/);
    expect(requests).toEqual([]);
  });

  it.each([200, 404, 500])('quotes nothing of a %i that echoes the request', async (status) => {
    const echo = await pastTheMount((request, response) =>
      request.pipe(response.writeHead(status).on('pipe', () => response.write('planted-token'))),
    );
    await expectFailures(storeAt(echo), `answered ${status}`);
  });

  it('gives up on a reply that never starts, never ends or is too large', async () => {
    const silent = await listen(() => {});
    await expectFailures(storeAt({ ...silent, timeout: 50 }), 'did not answer within 50 ms');
    const endless = await listen((_, response) => response.write('{'));
    await expectFailures(storeAt({ ...endless, timeout: 50 }), 'did not answer within 50 ms');
    const large = await listen((_, response) => response.end(' '.repeat(2 ** 21)));
    await expectFailures(storeAt(large), 'exceeded max size');
  });

  it('says that the connection was closed', async () => {
    const closing = await listen((request) => request.socket.destroy());
    await expectFailures(storeAt(closing), 'could not be reached: it closed the connection');
  });
});
