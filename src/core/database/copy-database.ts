import type { Database, Transaction } from './database';

const BATCH_BYTES = 8 * 2 ** 20;
/** These tables are copied first, in this order, because foreign keys refer to them. */
const PARENTS = ['tool_lists', 'servers'];
/** These describe a database rather than hold its data. */
const SKIPPED = ['migrations', 'changes'];

/**
 * Copies every row into an empty database at the same schema version, all or nothing, and leaves
 * the source as it was. Returns the number of rows in each table.
 */
export function copyDatabase(source: Database, target: Database): Promise<Record<string, number>> {
  return target.transaction((to) =>
    source.transaction(async (from) => {
      const tables = await from.query<{ name: string }>(
        `SELECT tablename AS name FROM pg_tables WHERE schemaname = 'mcp' AND tablename <> ALL($1)
         ORDER BY array_position($2, tablename::text), tablename`,
        [SKIPPED, PARENTS],
      );
      for (const { name } of tables) await requireEmpty(to, `mcp.${name}`);
      const counts: Record<string, number> = {};
      for (const { name } of tables) counts[name] = await copyTable(from, to, `mcp.${name}`);
      await to.query(
        `SELECT setval('mcp.listing_attempts', max(greatest(attempt, recorded_attempt))) FROM mcp.listings`,
      );
      return counts;
    }),
  );
}

async function requireEmpty(to: Transaction, table: string): Promise<void> {
  await to.query(`LOCK TABLE ${table} IN EXCLUSIVE MODE`);
  if ((await to.query(`SELECT FROM ${table} LIMIT 1`)).length === 0) return;
  throw new Error(`The target already has rows in ${table}. Copy into an empty database.`);
}

/** Rows travel as PostgreSQL's own text, so no value passes through a JavaScript type. */
async function copyTable(from: Transaction, to: Transaction, table: string): Promise<number> {
  const [widest] = await from.query<{ bytes: number | null }>(
    `SELECT max(octet_length(t::text)) AS bytes FROM ${table} t`,
  );
  const batch = Math.ceil(BATCH_BYTES / (widest?.bytes ?? BATCH_BYTES));
  await from.query(`DECLARE source CURSOR FOR SELECT t::text AS row FROM ${table} t`);
  let count = 0;
  for (;;) {
    const rows = await from.query<{ row: string }>(`FETCH ${batch} FROM source`);
    if (rows.length === 0) break;
    await to.query(`INSERT INTO ${table} SELECT * FROM unnest($1::text[]::${table}[])`, [
      rows.map(({ row }) => row),
    ]);
    count += rows.length;
  }
  await from.query('CLOSE source');
  return count;
}
