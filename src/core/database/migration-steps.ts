/** A part of a migration that commits by itself while other processes use the database. */
export interface MigrationStep {
  sql: string;
  /** Runs it outside a transaction, which PostgreSQL requires of some statements. */
  isAlone?: true;
}

/** A migration whose slow work is done ahead of it, without holding up calls. */
export interface PreparedMigration {
  /**
   * The steps that run ahead of `sql`, each of which must be safe to repeat. `isLive` is false if
   * nobody else uses the database, and the whole migration is then one transaction.
   */
  prepare(isLive: boolean): MigrationStep[];
  sql: string;
}

/**
 * Wraps SQL so that it never waits long for a lock, since calls would queue behind it. It gives up
 * after 100 ms, releases its locks and tries again, for as long as a backup or a long query is in
 * its way. Only the opening LOCK waits without a limit. That blocks no call, makes PostgreSQL cancel
 * an autovacuum, and lets an index build from an interrupted migration finish first.
 */
export function withBriefLocks(sql: string): string {
  return `LOCK TABLE mcp.calls, mcp.approvals IN SHARE UPDATE EXCLUSIVE MODE;
SET LOCAL lock_timeout = '100ms';
DO $retry$ BEGIN LOOP BEGIN EXECUTE $statements$
${sql}
$statements$; EXIT; EXCEPTION WHEN lock_not_available THEN PERFORM pg_sleep(1); END; END LOOP; END $retry$;`;
}

/** A build that was cut short leaves an invalid index behind, which is dropped first. */
export function indexSteps(name: string, definition: string, isLive: boolean): MigrationStep[] {
  if (!isLive) return [{ sql: `CREATE INDEX IF NOT EXISTS ${name} ON ${definition};` }];
  const dropInvalid = `DO $$ BEGIN
  IF EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass('mcp.${name}') AND NOT indisvalid) THEN DROP INDEX mcp.${name}; END IF;
END $$;`;
  return [
    { sql: withBriefLocks(dropInvalid) },
    { sql: `CREATE INDEX CONCURRENTLY IF NOT EXISTS ${name} ON ${definition};`, isAlone: true },
  ];
}
