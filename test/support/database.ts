import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from 'pg';
import { SPARE_ENGINE, seedDataFolder } from './embedded';

/** Set when the suite runs on a real PostgreSQL. Otherwise it runs on the embedded database. */
export const POSTGRES_URL = process.env.TEST_DATABASE_URL;

async function administer(statement: string) {
  const client = new Client(POSTGRES_URL);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

/** An empty database, as the `database` option. A lasting one survives the app that opened it. */
export async function createDatabase({ lasting = false } = {}) {
  if (POSTGRES_URL) {
    const name = `test_${randomUUID().replaceAll('-', '')}`;
    await administer(`CREATE DATABASE ${name}`);
    const url = Object.assign(new URL(POSTGRES_URL), { pathname: name }).href;
    return { options: { url }, drop: () => administer(`DROP DATABASE ${name} WITH (FORCE)`) };
  }
  if (!lasting) return { options: { embedded: SPARE_ENGINE }, drop: async () => {} };
  const folder = await mkdtemp(join(tmpdir(), 'mcp-catalog-'));
  await seedDataFolder(folder);
  return { options: { embedded: folder }, drop: () => rm(folder, { recursive: true }) };
}
