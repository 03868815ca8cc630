import type { Database, Sql, Transaction } from './database';
import { SCHEMA_LOCK, SCHEMA_VERSION, migrateTo, schemaVersion } from './migrator';

const BATCH_BYTES = 8 * 2 ** 20;
const MAX_BATCH_ROWS = 10_000;
/** These tables come first, in this order, because foreign keys refer to them. Older schemas have `servers`. */
const PARENTS = ['tool_lists', 'servers', 'server_definitions', 'webhooks'];
/**
 * These describe a database rather than hold its data. Sessions with remote servers belong to the
 * deployment that opened them, which a copy must neither join nor end.
 */
const SKIPPED = ['migrations', 'changes', 'remote_sessions'];

/** Fixes how values read as text, and lifts time limits that were meant for ordinary queries. */
const TRANSFER_SETTINGS = `SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres;
  SET LOCAL TimeZone = UTC; SET LOCAL extra_float_digits = 3;
  SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0`;

/** Rows travel as PostgreSQL's own text, so no value passes through a JavaScript type. */
export interface RowBatch {
  table: string;
  rows: string[];
}

/** All the data of a database at one moment. */
export interface Contents {
  schemaVersion: number;
  batches: AsyncIterable<RowBatch>;
}

/** Makes extra rows, which are added after the source's own. `source` reads the same snapshot. */
export type MoreRows = (source: Sql) => AsyncIterable<RowBatch>;

/** The number of rows in each table. */
export type RowCounts = Record<string, number>;

/** Lends `use` the contents as they are now, whatever is written while it reads them. */
export function readContents<Result>(
  source: Database,
  use: (contents: Contents) => Promise<Result>,
  more?: MoreRows,
): Promise<Result> {
  return source.transaction(async (tx) => {
    await tx.query('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY');
    await tx.query(TRANSFER_SETTINGS);
    const version = await schemaVersion(tx);
    if (version === 0) throw new Error('This database has no "mcp" schema, and so no data.');
    const tables = await dataTables(tx);
    // A migration waits, rather than change a table that is still to be read.
    await tx.query(`LOCK TABLE ${qualified(tables)} IN ACCESS SHARE MODE`);
    return use({ schemaVersion: version, batches: readBatches(tx, tables, more) });
  });
}

/**
 * Fills an empty database, all or nothing. The rows go into the schema that they came from, and the
 * migrations then bring both up to date. `open` is called again after a deadlock.
 */
export function writeContents(
  target: Database,
  open: (write: (contents: Contents) => Promise<RowCounts>) => Promise<RowCounts>,
): Promise<RowCounts> {
  return target.transactionInTurn(SCHEMA_LOCK, (tx) =>
    open(async (contents) => {
      await tx.query(TRANSFER_SETTINGS);
      // Keeps the feed's triggers from taking the rows for new ones.
      await tx.query(`SET LOCAL mcp.restoring = 'on'`);
      await requireEmpty(tx);
      if ((await schemaVersion(tx)) > contents.schemaVersion) await dropSchemaObjects(tx);
      await migrateTo(tx, contents.schemaVersion);
      const counts = await insertBatches(tx, contents.batches);
      await tx.query(
        `SELECT setval('mcp.listing_attempts', max(greatest(attempt, recorded_attempt))) FROM mcp.listings`,
      );
      await migrateTo(tx, SCHEMA_VERSION);
      return counts;
    }),
  );
}

/** A partitioned table counts as one, so a backup does not depend on its partitions. */
async function dataTables(sql: Sql): Promise<string[]> {
  const tables = await sql.query<{ name: string }>(
    `SELECT quote_ident(relname) AS name FROM pg_class
     WHERE relnamespace = to_regnamespace('mcp') AND relkind IN ('r', 'p') AND NOT relispartition AND relname <> ALL($1)
     ORDER BY array_position($2, relname::text), relname`,
    [SKIPPED, PARENTS],
  );
  return tables.map(({ name }) => name);
}

function qualified(tables: string[]): string {
  return tables.map((table) => `mcp.${table}`).join(', ');
}

async function* readBatches(
  tx: Transaction,
  tables: string[],
  more?: MoreRows,
): AsyncIterable<RowBatch> {
  for (const table of tables) {
    const [widest] = await tx.query<{ bytes: number | null }>(
      `SELECT max(octet_length(t::text)) AS bytes FROM mcp.${table} t`,
    );
    if (!widest?.bytes) continue;
    const size = Math.min(Math.ceil(BATCH_BYTES / widest.bytes), MAX_BATCH_ROWS);
    await tx.query(`DECLARE source CURSOR FOR SELECT t::text AS row FROM mcp.${table} t`);
    for (;;) {
      const rows = await tx.query<{ row: string }>(`FETCH ${size} FROM source`);
      if (rows.length === 0) break;
      yield { table, rows: rows.map(({ row }) => row) };
    }
    await tx.query('CLOSE source');
  }
  if (more) yield* more(tx);
}

async function requireEmpty(tx: Transaction): Promise<void> {
  for (const table of await dataTables(tx)) {
    await tx.query(`LOCK TABLE mcp.${table} IN EXCLUSIVE MODE`);
    if ((await tx.query(`SELECT FROM mcp.${table} LIMIT 1`)).length === 0) continue;
    throw new Error(
      `The target already has rows in mcp.${table}. Copy into an empty database, on which no ` +
        'server has been started.',
    );
  }
}

/** The schema itself stays, since its owner may have no right to make it again. */
async function dropSchemaObjects(tx: Transaction): Promise<void> {
  const kinds = {
    VIEW: `oid::regclass::text AS name FROM pg_class WHERE relkind = 'v' AND relnamespace`,
    TABLE: `oid::regclass::text AS name FROM pg_class WHERE relkind IN ('r', 'p') AND relnamespace`,
    SEQUENCE: `oid::regclass::text AS name FROM pg_class WHERE relkind = 'S' AND relnamespace`,
    FUNCTION: 'oid::regprocedure::text AS name FROM pg_proc WHERE pronamespace',
  };
  for (const [kind, list] of Object.entries(kinds)) {
    const objects = await tx.query<{ name: string }>(`SELECT ${list} = 'mcp'::regnamespace`);
    if (objects.length === 0) continue;
    await tx.query(`DROP ${kind} ${objects.map(({ name }) => name).join(', ')}`);
  }
}

async function insertBatches(tx: Transaction, batches: Contents['batches']): Promise<RowCounts> {
  const counts = new Map((await dataTables(tx)).map((table) => [table, 0]));
  for await (const { table, rows } of batches) {
    const count = counts.get(table);
    // The name may come from a file, and is about to become part of a statement.
    if (count === undefined) throw new Error(`The schema has no table ${JSON.stringify(table)}.`);
    const insert = `INSERT INTO mcp.${table} SELECT * FROM unnest($1::text[]::mcp.${table}[])`;
    await tx.query(insert, [rows]);
    counts.set(table, count + rows.length);
  }
  return Object.fromEntries(counts);
}
