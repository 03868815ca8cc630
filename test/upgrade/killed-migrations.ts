import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from 'pg';
import { expect } from 'vitest';
import { connect } from '../../src/core/database/data-source';
import { clusterIn } from '../../src/core/database/embedded/cluster';
import { SCHEMA_VERSION } from '../../src/core/database/migrator';
import { launch } from '../support/standalone';
import type { Deployment } from './builds';

const PATIENCE = { timeout: 90_000 };

/** Makes a migration stop and do `pause` when it is about to record this version. */
const pauseAt = (version: number, pause: string) => `
CREATE OR REPLACE FUNCTION public.pause() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF NEW.version = ${version} THEN ${pause} END IF;
  RETURN NEW;
END $$;
CREATE OR REPLACE TRIGGER pause BEFORE INSERT ON mcp.migrations FOR EACH ROW EXECUTE FUNCTION public.pause();`;

/** Runs `migrate` until `isHalfway`, and then ends it with SIGKILL. */
async function killWhen({ current }: Deployment, isHalfway: () => unknown) {
  const { child, exited } = await launch(['migrate'], current.invocation);
  try {
    await expect.poll(async () => child.exitCode !== null || isHalfway(), PATIENCE).toBeTruthy();
  } finally {
    child.kill('SIGKILL');
  }
  expect(await exited).toMatchObject({ code: null, stderr: '' });
}

/** Kills the migration at several points in turn, and leaves it unfinished. */
export function killMigrations(deployment: Deployment) {
  const { database } = deployment;
  return database.url
    ? killOnPostgres(deployment, database.url)
    : killInFolder(deployment, database.embedded);
}

async function killOnPostgres(deployment: Deployment, url: string) {
  const [watcher, blocker] = [new Client(url), new Client(url)];
  await Promise.all([watcher.connect(), blocker.connect()]);
  const waiting = async (event: string, select = 'pid') => {
    const sql = `SELECT ${select} FROM pg_stat_activity WHERE datname = current_database() AND wait_event = $1`;
    return (await watcher.query(sql, [event])).rowCount;
  };
  const killAt = async (version: number) => {
    await watcher.query(pauseAt(version, 'PERFORM pg_sleep(600);'));
    await killWhen(deployment, () => waiting('PgSleep'));
    // PostgreSQL would notice that its client has gone only when the sleep is over.
    await waiting('PgSleep', 'pg_terminate_backend(pid, 10000)');
  };
  try {
    await killAt(10);

    // An index that is built concurrently waits for an older snapshot. Cut short, it is left invalid.
    await watcher.query(pauseAt(0, 'NULL;'));
    await blocker.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
    await killWhen(deployment, () => waiting('virtualxid'));
    await waiting('virtualxid', 'pg_terminate_backend(pid, 10000)');
    await blocker.query('ROLLBACK');
    expect((await watcher.query('SELECT FROM pg_index WHERE NOT indisvalid')).rowCount).toBe(1);

    await killAt(SCHEMA_VERSION);
    await watcher.query('DROP FUNCTION public.pause CASCADE');
  } finally {
    await Promise.all([watcher.end(), blocker.end()]);
  }
}

async function killInFolder(deployment: Deployment, folder: string) {
  // The checkpoint puts the unfinished work on disk. The file tells the test, and ends the pauses.
  const pause = `IF pg_stat_file('halfway', true) IS NULL THEN
    CHECKPOINT;
    EXECUTE format('COPY (SELECT 1) TO %L', current_setting('data_directory') || '/halfway');
    PERFORM pg_sleep(600);
  END IF;`;
  const source = await connect({ embedded: folder });
  await source.query(pauseAt(SCHEMA_VERSION, pause)).finally(() => source.destroy());
  await killWhen(deployment, () => existsSync(join(clusterIn(folder), 'halfway')));
}
