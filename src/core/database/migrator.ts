import { setTimeout as sleep } from 'node:timers/promises';
import { DataSource } from 'typeorm';
import { messageOf } from '../common/errors';
import { Database, type Sql, type Transaction, sqlState } from './database';
import { EmbeddedDataSource } from './embedded/embedded-data-source';
import { type MigrationStep, type PreparedMigration, withBriefLocks } from './migration-steps';
import { catalog } from './migrations/001-catalog';
import { oauth } from './migrations/002-oauth';
import { rules } from './migrations/003-rules';
import { toolsets } from './migrations/004-toolsets';
import { apiKeys } from './migrations/005-api-keys';
import { gateway } from './migrations/006-gateway';
import { promises } from './migrations/007-promises';
import { listSizes } from './migrations/008-list-sizes';
import { connectors } from './migrations/009-connectors';
import { record } from './migrations/010-record';
import { approvers } from './migrations/011-approvers';
import { feed } from './migrations/012-feed';
import { remoteSessions } from './migrations/013-remote-sessions';
import { apps } from './migrations/014-apps';
import { partitions } from './migrations/015-partitions';
import { usage } from './migrations/016-usage';
import { links } from './migrations/017-links';
import { oldReplicas } from './migrations/018-old-replicas';

/** Append only: a migration's place in this list is its version. */
const MIGRATIONS: (string | PreparedMigration)[] = [
  catalog,
  oauth,
  rules,
  toolsets,
  apiKeys,
  gateway,
  promises,
  listSizes,
  connectors,
  record,
  approvers,
  feed,
  remoteSessions,
  apps,
  partitions,
  usage,
  links,
  oldReplicas,
];

export const SCHEMA_VERSION = MIGRATIONS.length;

/** Held by whatever changes the schema. */
export const SCHEMA_LOCK = 'migrations';

const NO_PRIVILEGE = '42501';

// CREATE SCHEMA IF NOT EXISTS needs the right to create one even where it exists.
const LEDGER = `DO $$ BEGIN IF to_regnamespace('mcp') IS NULL THEN CREATE SCHEMA mcp; END IF; END $$;
CREATE TABLE mcp.migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());`;

/** The migrations after one version, up to another. Those that need no preparation share a step with the one before. */
function stepsBetween(from: number, to: number, isLive: boolean): MigrationStep[] {
  const steps: MigrationStep[] = from === 0 ? [{ sql: LEDGER }] : [];
  let due: string[] = [];
  const commit = () => {
    const sql = due.join('\n\n');
    if (sql) steps.push({ sql: isLive ? withBriefLocks(sql) : sql });
    due = [];
  };
  MIGRATIONS.slice(from, to).forEach((migration, index) => {
    if (typeof migration !== 'string') {
      commit();
      steps.push(...migration.prepare(isLive));
    }
    const sql = typeof migration === 'string' ? migration : migration.sql;
    due.push(`${sql.trim()}\nINSERT INTO mcp.migrations (version) VALUES (${from + index + 1});`);
  });
  commit();
  return steps;
}

function allAtOnce(from: number, to: number): string {
  return stepsBetween(from, to, false)
    .map(({ sql }) => sql)
    .join('\n\n');
}

/** The script that brings a schema of this version up to date. */
export function migrationScript(from: number): string {
  const steps: MigrationStep[] =
    from === 0 ? [{ sql: allAtOnce(0, SCHEMA_VERSION) }] : stepsBetween(from, SCHEMA_VERSION, true);
  return steps
    .map(({ sql, isAlone }) => (isAlone ? sql : `BEGIN;\n\n${sql}\n\nCOMMIT;`))
    .join('\n\n');
}

/** Zero for an empty database. Throws on a newer schema, which this code could damage. */
export async function schemaVersion(sql: Sql): Promise<number> {
  const ledger = await sql.query(
    `SELECT FROM pg_tables WHERE schemaname = 'mcp' AND tablename = 'migrations'`,
  );
  if (ledger.length === 0) return 0;
  const [row] = await sql.query<{ version: number }>(
    'SELECT max(version) AS version FROM mcp.migrations',
  );
  const version = row?.version ?? 0;
  if (version <= SCHEMA_VERSION) return version;
  throw new Error(
    `The "mcp" schema is at version ${version}, newer than the ${SCHEMA_VERSION} that this ` +
      'nestjs-mcp-catalog knows. Upgrade the package.',
  );
}

/** Safe when several processes start together: one migrates, and the others wait for it. */
export async function migrate(database: Database): Promise<void> {
  const isEmbedded = database.dataSource instanceof EmbeddedDataSource;
  const isDone = await database.transactionInTurn(SCHEMA_LOCK, async (tx) => {
    const version = await schemaVersion(tx).catch(explainRefusal);
    if (version > 0 && !isEmbedded) return version === SCHEMA_VERSION;
    await migrateTo(tx, SCHEMA_VERSION);
    return true;
  });
  if (!isDone) await asOnlyUpgrade(database, () => upgrade(database)).catch(explainRefusal);
}

/** For a transaction that holds `SCHEMA_LOCK`, in a database that nobody else uses. */
export async function migrateTo(tx: Sql, target: number): Promise<void> {
  const version = await schemaVersion(tx).catch(explainRefusal);
  if (version < target) await tx.query(allAtOnce(version, target)).catch(explainRefusal);
}

/** Migrates in steps, while replicas of an earlier version go on. */
async function upgrade(database: Database): Promise<void> {
  const steps = stepsBetween(await schemaVersion(database), SCHEMA_VERSION, true);
  for (const { sql, isAlone } of steps) {
    if (isAlone) await database.query(sql);
    else await database.transaction((tx) => tx.query(sql));
  }
}

/**
 * Runs `work` while no other process upgrades. The lock is held by an idle transaction on a connection
 * of its own, which also works through a pooler. Other processes poll for it instead of waiting in a
 * query, because our index builds would wait for that query, and so for ever.
 */
async function asOnlyUpgrade({ dataSource }: Database, work: () => Promise<void>): Promise<void> {
  const own = await new DataSource({ ...dataSource.options, entities: [] }).initialize();
  const attempt = async (tx: Transaction) => {
    if (!(await tx.tryLock('upgrade'))) return false;
    // This statement also lets go of the last one's snapshot, which an index build would wait for.
    await tx.query('SET LOCAL idle_in_transaction_session_timeout = 0');
    await work();
    return true;
  };
  try {
    while (!(await new Database(own).transaction(attempt))) await sleep(200);
  } finally {
    await own.destroy();
  }
}

function explainRefusal(error: unknown): never {
  if (sqlState(error) !== NO_PRIVILEGE) throw error;
  throw new Error(
    `This role cannot migrate the "mcp" schema: ${messageOf(error)}. Migrate as the schema's ` +
      'owner. If there is no schema yet, have an administrator run ' +
      '`CREATE SCHEMA mcp AUTHORIZATION <role>`.',
  );
}

export async function verifySchema(sql: Sql): Promise<void> {
  const version = await schemaVersion(sql);
  if (version === SCHEMA_VERSION) return;
  throw new Error(
    `The "mcp" schema is at version ${version} and must be at ${SCHEMA_VERSION}. ` +
      'Run `mcp-catalog migrate`.',
  );
}
