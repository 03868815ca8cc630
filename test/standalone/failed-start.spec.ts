import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client } from 'pg';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { SCHEMA_LOCK } from '../../src/core/database/migrator';
import { POSTGRES_URL, createDatabase } from '../support/database';
import { buildCommand, createSeededWorkspace, launch } from '../support/standalone';

beforeAll(buildCommand);

async function workspaceWith(env = {}) {
  const workspace = await createSeededWorkspace({ PORT: '0', ...env });
  onTestFinished(workspace.remove);
  return workspace;
}

async function serve(workspace) {
  const { child, exited } = await launch(['serve'], workspace);
  onTestFinished(() => (child.kill('SIGKILL'), exited.then(() => {})));
  return { child, exited };
}

it('exits if Nest fails while the embedded database is open', async () => {
  const workspace = await workspaceWith({ NODE_OPTIONS: '--require ./break-wiring.cjs' });
  const verifier = join(await buildCommand(), '../access/api-key-verifier.js');
  await writeFile(
    join(workspace.cwd, 'break-wiring.cjs'),
    `if (require('node:worker_threads').isMainThread) {
      const { ApiKeyVerifier } = require(${JSON.stringify(verifier)});
      Reflect.defineMetadata('design:paramtypes', [class Missing {}], ApiKeyVerifier);
    }`,
  );
  const { exited } = await serve(workspace);
  expect(await exited).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: .*ApiKeyVerifier/),
  });
});

describe.skipIf(!POSTGRES_URL)('on PostgreSQL', () => {
  async function databaseAfter(sql) {
    const { options, drop } = await createDatabase();
    onTestFinished(drop);
    const client = new Client(options.url);
    await client.connect();
    onTestFinished(() => client.end());
    await client.query(sql);
    return { client, workspace: await workspaceWith({ DATABASE_URL: options.url }) };
  }

  it('exits if a migration fails', async () => {
    const { workspace } = await databaseAfter('CREATE SCHEMA mcp; CREATE TABLE mcp.servers ()');
    const { exited } = await serve(workspace);
    expect(await exited).toMatchObject({ code: 1, stderr: expect.stringContaining('"servers"') });
  });

  it("stops on SIGTERM while it waits for another replica's migration", async () => {
    const { client, workspace } = await databaseAfter(
      `SELECT pg_advisory_lock(hashtextextended('mcp:${SCHEMA_LOCK}', 0))`,
    );
    const { child, exited } = await serve(workspace);
    const waiting = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`;
    await expect
      .poll(async () => (await client.query(waiting)).rowCount, { timeout: 30_000 })
      .toBe(1);
    child.kill('SIGTERM');
    expect(await exited).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('told to stop'),
    });
  });
});
