import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, rm, stat, utimes, writeFile, mkdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { storageName } from '../../src/registry/credentials/store/storage-name';
import { createDatabase } from '../support/database';
import { newEncryptionKey, newKey, startWithStore } from '../support/secret-store';
import { NO_VAULT, startVault } from '../support/vault';

const newFolder = () => mkdtemp(join(tmpdir(), 'mcp-secrets-'));

async function start(options) {
  const app = await startWithStore(options);
  onTestFinished(app.close);
  return app;
}

const STORES = {
  async folder() {
    const folder = await newFolder();
    return { secretStore: { folder }, stop: () => rm(folder, { recursive: true }) };
  },
  async vault() {
    const { url, token, stop } = await startVault();
    return { secretStore: { vault: { url, token } }, stop };
  },
  database: async () => ({ secretStore: 'database', stop() {} }),
};

for (const [kind, prepare] of Object.entries(STORES)) {
  describe.skipIf(kind === 'vault' && NO_VAULT)(`every store: ${kind}`, () => {
    let backend, database, options, app;
    beforeAll(async () => {
      backend = await prepare();
      database = await createDatabase({ lasting: true });
      const { secretStore } = backend;
      options = { secretStore, database: database.options, encryptionKeys: [newEncryptionKey()] };
      app = await startWithStore(options);
    });
    afterAll(async () => {
      await app?.close();
      await database?.drop();
      await backend?.stop();
    });

    it('has nothing under a new key, and removes it without complaint', async () => {
      expect(await app.store.resolve(newKey(), 'acme')).toBeUndefined();
      await app.store.remove(newKey(), 'acme');
    });

    it.each([
      ['a token', 'Bearer abc.def'],
      ['nothing', ''],
      ['spaces, a BOM and line ends', '\uFEFF a\r\n\tb \n'],
      ['control characters and markup', '\0\u001b"\\<&>\u2028'],
      ['what looks like a long number', '12345678901234567890123'],
      ['what looks like JSON', '{"value":null}'],
      ['16 KiB of emoji', '🔑'.repeat(4096)],
      ['16 KiB that JSON must escape', '\u0001'.repeat(16_384)],
    ])('returns %s exactly', async (_, value) => {
      const key = newKey();
      await app.store.save(key, value, 'acme');
      expect(await app.store.resolve(key, 'acme')).toBe(value);
    });

    it('keeps tenants apart, whatever their ids', async () => {
      const key = newKey();
      const ids = ['acme', 'Acme', 'auth0|org_9', '../x', '.', 'a/b', 'a%2Fb', 'a?b#c', ' ', 'NUL'];
      ids.push('\u00e9', 'e\u0301', '株'.repeat(256));
      await Promise.all(ids.map((id) => app.store.save(key, `of ${id}`, id)));
      await app.store.remove(key, 'acme');

      const values = await Promise.all(ids.map((id) => app.store.resolve(key, id)));
      expect(values).toEqual([undefined, ...ids.slice(1).map((id) => `of ${id}`)]);
    });

    it('keeps keys apart that are long, or differ only in case', async () => {
      const keys = ['a', 'b', 'A'].map((end) => newKey().slice(0, 31).padEnd(511, 'x') + end);
      for (const key of keys) await app.store.save(key, key.at(-1), 'acme');
      const values = await Promise.all(keys.map((key) => app.store.resolve(key, 'acme')));
      expect(values).toEqual(['a', 'b', 'A']);
    });

    it('keeps a value, and a removal, over a restart, and puts neither in the database or the log', async () => {
      const [kept, removed] = [newKey(), newKey()];
      await app.store.save(kept, 'planted-value', 'acme');
      await app.store.save(removed, 'planted-value', 'acme');
      await app.store.remove(removed, 'acme');
      await app.store.remove(removed, 'acme');
      expect((await app.dump()) + app.logs.join()).not.toContain('planted-value');
      await app.close();
      app = await startWithStore(options);

      expect(await app.store.resolve(kept, 'acme')).toBe('planted-value');
      expect(await app.store.resolve(removed, 'acme')).toBeUndefined();
    });
  });
}

describe('a folder', () => {
  async function ownFolder() {
    const folder = await newFolder();
    onTestFinished(() => rm(folder, { recursive: true }));
    return folder;
  }

  it('is made by the first save, and only its owner can read it', async () => {
    const folder = join(await ownFolder(), 'data', 'secrets');
    const { store, logs } = await start({ secretStore: { folder } });
    await store.remove(newKey(), 'acme');
    expect(existsSync(folder)).toBe(false);

    await store.save(newKey(), 'value', '../x');
    const names = await readdir(folder);
    expect(names).toEqual([expect.stringMatching(/^[0-9a-f]{64}$/)]);
    expect((await stat(folder)).mode & 0o777).toBe(0o700);
    expect((await stat(join(folder, names[0]))).mode & 0o777).toBe(0o600);
    expect(logs.join()).not.toContain('tidy');
  });

  it("loses the draft that a crash left, but not a running save's, nor any other file", async () => {
    const folder = await ownFolder();
    const name = storageName(newKey(), 'acme');
    const [abandoned, running] = [1, 2].map(() => `${name}.${randomUUID()}.draft`);
    const yesterday = new Date(Date.now() - 86_400_000);
    for (const file of [abandoned, running, name, 'notes.draft']) {
      await writeFile(join(folder, file), 'half');
      if (file !== running) await utimes(join(folder, file), yesterday, yesterday);
    }
    await start({ secretStore: { folder } });
    expect(new Set(await readdir(folder))).toEqual(new Set([running, name, 'notes.draft']));
  });

  it('leaves no draft when a save fails, and does not read a fault as no value', async () => {
    const [folder, key] = [await ownFolder(), newKey()];
    await mkdir(join(folder, storageName(key, 'acme')));
    const { store } = await start({ secretStore: { folder } });

    await expect(store.save(key, 'value', 'acme')).rejects.toThrow('EISDIR');
    await expect(store.resolve(key, 'acme')).rejects.toThrow('EISDIR');
    expect(await readdir(folder)).toEqual([storageName(key, 'acme')]);
  });
});

describe('the database', () => {
  it('opens a ciphertext only in the row of its tenant and key', async () => {
    const app = await start({ secretStore: 'database', encryptionKeys: [newEncryptionKey()] });
    await app.store.save('one', 'value', 'acme');
    await app.sql(
      `INSERT INTO mcp.secrets SELECT copy.*, sealed
       FROM mcp.secrets, (VALUES ('other', 'one'), ('acme', 'two')) AS copy`,
    );
    await expect(app.store.resolve('one', 'other')).rejects.toThrow('has been altered');
    await expect(app.store.resolve('two', 'acme')).rejects.toThrow('has been altered');
  });

  it('moves its values to a new encryption key, so that the old one can go', async () => {
    const database = await createDatabase({ lasting: true });
    onTestFinished(database.drop);
    const [old, next, key] = [newEncryptionKey(), newEncryptionKey(), newKey()];
    async function run(encryptionKeys, work) {
      const options = { database: database.options, secretStore: 'database', encryptionKeys };
      const app = await startWithStore(options);
      return Promise.resolve(work(app)).finally(app.close);
    }
    const read = ({ store }) => store.resolve(key, 'auth0|org_9');

    await run([old], ({ store }) => store.save(key, 'value', 'auth0|org_9'));
    await expect(run([next], read)).rejects.toThrow('not in encryptionKeys');
    expect(await run([next, old], ({ logs }) => logs.join())).toContain('Moved 1 entered keys');
    expect(await run([next], read)).toBe('value');
  });
});

describe("a host's own store", () => {
  it('is null without the option', async () => {
    expect((await start({})).store).toBeNull();
  });

  it('may be a class, whose hooks run once', async () => {
    let starts = 0;
    @Injectable()
    class Own {
      #values = new Map();
      resolve = (key, tenantId) => this.#values.get(`${tenantId} ${key}`);
      save(key, value, tenantId) {
        this.#values.set(`${tenantId} ${key}`, value);
      }
      remove() {}
      onModuleInit() {
        starts++;
      }
    }
    const { store } = await start({ secretStore: Own });
    await store.save('key', 'value', 'acme');
    expect(await store.resolve('key', 'acme')).toBe('value');
    expect(starts).toBe(1);
  });

  it('may be an object, even one with a field named folder', async () => {
    const secretStore = {
      folder: 'mine',
      resolve() {
        return this.folder;
      },
      save() {},
      remove() {},
    };
    expect(await (await start({ secretStore })).store.resolve('key', 'acme')).toBe('mine');
  });

  it('is refused if its class lacks a method', async () => {
    class ReadOnly {
      resolve() {}
      save() {}
    }
    await expect(startWithStore({ secretStore: ReadOnly })).rejects.toThrow(
      'secretStore must have a method remove().',
    );
  });
});
