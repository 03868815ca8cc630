import type { Database } from '../database';
import { EmbeddedDataSource } from './embedded-data-source';
import { isBeingCopied } from './snapshot';

/** The log is cut back once it has grown by this much, which also keeps recovery short. */
const LOG_BYTES_PER_CHECKPOINT = 8 * 2 ** 20;

/**
 * Autovacuum's rule: a table is due when a tenth of it has changed. A crash resets the counts, so a
 * large table of ours that has no record of a vacuum is due as well.
 */
const DUE_TABLES = `
  SELECT relid::regclass::text AS name, schemaname = 'mcp' AS "isOurs" FROM pg_stat_all_tables
  WHERE n_dead_tup > 50 + n_live_tup / 10 OR schemaname = 'mcp' AND (
    n_mod_since_analyze > 50 + n_live_tup / 10
    OR last_vacuum IS NULL AND pg_table_size(relid) > 2 ^ 20)`;

/**
 * Does what a PostgreSQL server's background processes do, since the embedded database has none.
 * One table at a time, so that other queries run in between.
 */
export async function keepUp(database: Database): Promise<void> {
  const { dataSource } = database;
  if (!(dataSource instanceof EmbeddedDataSource)) return;

  await database.query('SELECT pg_stat_force_next_flush()');
  const tables = await database.query<{ name: string; isOurs: boolean }>(DUE_TABLES);
  for (const { name, isOurs } of tables) {
    await database.query(`VACUUM ${isOurs ? 'ANALYZE' : ''} ${name}`);
  }

  const due = await database.query(
    'SELECT FROM pg_control_checkpoint() WHERE pg_current_wal_insert_lsn() - redo_lsn > $1',
    [LOG_BYTES_PER_CHECKPOINT],
  );
  if (due.length === 0 || (dataSource.folder && (await isBeingCopied(dataSource.folder)))) return;
  await database.query('CHECKPOINT');
}
