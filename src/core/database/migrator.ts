import { messageOf } from '../common/errors';
import { type Database, type Sql, sqlState } from './database';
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

/** Append only: a migration's place in this list is its version. */
const MIGRATIONS = [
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
];

export const SCHEMA_VERSION = MIGRATIONS.length;

/** Held by whatever changes the schema. */
export const SCHEMA_LOCK = 'migrations';

const NO_PRIVILEGE = '42501';

// CREATE SCHEMA IF NOT EXISTS needs the right to create one even where it exists.
const LEDGER = `DO $$ BEGIN IF to_regnamespace('mcp') IS NULL THEN CREATE SCHEMA mcp; END IF; END $$;
CREATE TABLE mcp.migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());`;

/** The SQL that takes a schema from one version to a later one. */
export function migrationSql(fromVersion: number, toVersion = SCHEMA_VERSION): string {
  const steps = MIGRATIONS.map(
    (sql, index) => `${sql.trim()}\nINSERT INTO mcp.migrations (version) VALUES (${index + 1});`,
  );
  return [...(fromVersion === 0 ? [LEDGER] : []), ...steps.slice(fromVersion, toVersion)].join(
    '\n\n',
  );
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
  await database.transactionInTurn(SCHEMA_LOCK, (tx) => migrateTo(tx, SCHEMA_VERSION));
}

/** For a transaction that holds `SCHEMA_LOCK`. */
export async function migrateTo(tx: Sql, target: number): Promise<void> {
  try {
    const version = await schemaVersion(tx);
    if (version < target) await tx.query(migrationSql(version, target));
  } catch (error) {
    if (sqlState(error) !== NO_PRIVILEGE) throw error;
    throw new Error(
      `This role cannot migrate the "mcp" schema: ${messageOf(error)}. Migrate as the schema's ` +
        'owner. If there is no schema yet, have an administrator run ' +
        '`CREATE SCHEMA mcp AUTHORIZATION <role>`.',
    );
  }
}

export async function verifySchema(sql: Sql): Promise<void> {
  const version = await schemaVersion(sql);
  if (version === SCHEMA_VERSION) return;
  throw new Error(
    `The "mcp" schema is at version ${version} and must be at ${SCHEMA_VERSION}. ` +
      'Run `mcp-catalog migrate`.',
  );
}
