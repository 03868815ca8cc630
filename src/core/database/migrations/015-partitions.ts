import { type PreparedMigration, indexSteps, withBriefLocks } from '../migration-steps';

// The partial ones leave out calls without a context, which therefore do not pay for them.
const INDEXES = {
  calls_by_agent: 'mcp.calls (tenant_id, agent_id, id) WHERE agent_id IS NOT NULL',
  calls_by_run: 'mcp.calls (tenant_id, run_id, id) WHERE run_id IS NOT NULL',
  calls_by_tool_call: 'mcp.calls (tenant_id, tool_call_id, id) WHERE tool_call_id IS NOT NULL',
  calls_that_failed: 'mcp.calls (tenant_id, id) WHERE failure IS NOT NULL',
  approvals_open_by_tool: `mcp.approvals (tenant_id, user_id, tool, expires_at) WHERE status IN ('pending', 'approved', 'rejected')`,
  approvals_paused: `mcp.approvals (tenant_id, fingerprint) WHERE paused_calls <> '{}'`,
};

// No heartbeat will close the calls that an earlier version left open. One that still ends corrects its row.
const CLOSE_OPEN_CALLS = `UPDATE mcp.calls SET failure = 'unknown' WHERE ctid = ANY(ARRAY(
  SELECT ctid FROM mcp.calls WHERE duration_ms IS NULL AND failure IS NULL AND writer IS NULL FOR UPDATE SKIP LOCKED));`;

// The table becomes the first partition as it is. A validated constraint on its ids spares that step a scan.
const limitIds = (lead: string) => `
CREATE OR REPLACE FUNCTION mcp.first_id_at(bigint) RETURNS uuid LANGUAGE sql IMMUTABLE
  AS $$ SELECT rpad(lpad(to_hex($1), 12, '0'), 32, '0')::uuid $$;
CREATE TABLE IF NOT EXISTS mcp.calls_ahead AS SELECT * FROM mcp.calls WHERE writer IS NULL WITH NO DATA;
DO $$ BEGIN
  EXECUTE format('ALTER TABLE mcp.calls DROP CONSTRAINT IF EXISTS first_ids, ADD CONSTRAINT first_ids CHECK (id < %L) NOT VALID',
    mcp.first_id_at(extract(epoch FROM date_trunc('minute', now()) + interval '${lead}')::bigint * 1000));
END $$;`;

const LIMIT = `(SELECT substring(pg_get_constraintdef(oid) FROM '[0-9a-f-]{36}')::uuid FROM pg_constraint
    WHERE connamespace = 'mcp'::regnamespace AND conname = 'first_ids')`;

// If the migration is cut short and never run again, the earlier version's own writes lift the limit in
// its last day. No later version calls this form of "start_calls".
const LIFT_IN_TIME = `
CREATE OR REPLACE FUNCTION mcp.lift_id_limit() RETURNS void LANGUAGE plpgsql SECURITY DEFINER
  SET search_path = pg_catalog, pg_temp SET lock_timeout = '20ms' AS $$ BEGIN
  IF ${LIMIT} < mcp.first_id_at(extract(epoch FROM now() + interval '1 day')::bigint * 1000) THEN
    ALTER TABLE mcp.calls DROP CONSTRAINT IF EXISTS first_ids;
  END IF;
EXCEPTION WHEN lock_not_available THEN NULL;
END $$;
DO $$ BEGIN
  EXECUTE regexp_replace(pg_get_functiondef('mcp.start_calls(json)'::regprocedure),
    'BEGIN( PERFORM mcp.lift_id_limit[(][)];)?', 'BEGIN PERFORM mcp.lift_id_limit();');
END $$;`;

// Calls from a clock that was far ahead are set aside, and put back once there is a place for them.
const VALIDATE_IDS = `WITH ahead AS (DELETE FROM mcp.calls WHERE id >= ${LIMIT} RETURNING *)
INSERT INTO mcp.calls_ahead SELECT * FROM ahead;
ALTER TABLE mcp.calls VALIDATE CONSTRAINT first_ids;`;

// These run with their owner's rights, so that a role which may delete rows needs no right to change the schema.
const AS_OWNER = `RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '2s'`;
const REQUIRE_RIGHT = `IF parent NOT IN ('calls', 'call_payloads') OR NOT has_table_privilege(session_user, 'mcp.' || parent, 'DELETE') THEN
    RAISE insufficient_privilege;
  END IF;`;

// Ids begin with their time, so a partition is a period. The default one takes whatever has no other.
const sql = `
ALTER TABLE mcp.calls RENAME TO calls_first;
CREATE TABLE mcp.calls (LIKE mcp.calls_first INCLUDING DEFAULTS) PARTITION BY RANGE (id);
ALTER INDEX mcp.calls_pkey RENAME TO calls_first_pkey;
ALTER TABLE mcp.calls ADD PRIMARY KEY (tenant_id, id);

ALTER TABLE mcp.call_payloads RENAME TO text_payloads;
ALTER INDEX mcp.call_payloads_pkey RENAME TO text_payloads_pkey;
CREATE TABLE mcp.call_payloads (
  tenant_id text COLLATE "C" NOT NULL,
  id uuid NOT NULL,
  sealed bytea NOT NULL,
  PRIMARY KEY (tenant_id, id)
) PARTITION BY RANGE (id);
ALTER TABLE mcp.call_payloads ALTER sealed SET STORAGE EXTERNAL;

DO $$
DECLARE
  name text;
  definition text;
  upper_id uuid := ${LIMIT};
BEGIN
  FOR name, definition IN SELECT indexname, indexdef FROM pg_indexes
    WHERE schemaname = 'mcp' AND tablename = 'calls_first' AND indexname ~ '^calls_(by|that)_'
  LOOP
    EXECUTE format('ALTER INDEX mcp.%I RENAME TO %I', name, replace(name, 'calls_', 'calls_first_'));
    EXECUTE replace(definition, 'mcp.calls_first', 'mcp.calls');
  END LOOP;
  EXECUTE format('ALTER TABLE mcp.calls ATTACH PARTITION mcp.calls_first FOR VALUES FROM (MINVALUE) TO (%L)', upper_id);
  EXECUTE format('CREATE TABLE mcp.call_payloads_first PARTITION OF mcp.call_payloads FOR VALUES FROM (MINVALUE) TO (%L)',
    mcp.first_id_at(extract(epoch FROM date_trunc('minute', now()) + interval '1 hour')::bigint * 1000));
END $$;
ALTER TABLE mcp.calls_first DROP CONSTRAINT first_ids;
CREATE TABLE mcp.calls_other PARTITION OF mcp.calls DEFAULT WITH (fillfactor = 45);
CREATE TABLE mcp.call_payloads_other PARTITION OF mcp.call_payloads DEFAULT;

INSERT INTO mcp.calls SELECT * FROM mcp.calls_ahead;
INSERT INTO mcp.call_payloads SELECT tenant_id, id, decode(left(sealed, 12), 'hex') ||
  decode(translate(substr(sealed, 14), '-_', '+/') || repeat('=', (4 - (length(sealed) - 13) % 4) % 4), 'base64')
FROM mcp.text_payloads;
DROP TABLE mcp.calls_ahead, mcp.text_payloads;

DROP FUNCTION mcp.keep_payloads;
CREATE FUNCTION mcp.keep_payloads(text, uuid, bytea) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO mcp.call_payloads VALUES ($1, $2, $3);
END $$;

-- An earlier version deletes rows by their "ctid", which names a row in every partition.
CREATE FUNCTION mcp.refuse_delete_by_ctid() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF current_query() LIKE 'DELETE FROM mcp.% WHERE ctid = %'
    AND (SELECT count(*) FROM pg_inherits WHERE inhparent = TG_RELID AND pg_relation_size(inhrelid) > 0) > 1
  THEN
    RAISE 'This version of nestjs-mcp-catalog cannot delete from the partitioned table mcp.%. Upgrade it.', TG_TABLE_NAME;
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER by_ctid BEFORE DELETE ON mcp.calls EXECUTE FUNCTION mcp.refuse_delete_by_ctid();
CREATE TRIGGER by_ctid BEFORE DELETE ON mcp.call_payloads EXECUTE FUNCTION mcp.refuse_delete_by_ctid();

-- Attaching a table takes no lock that stops a write to another partition. Creating one in place would.
CREATE FUNCTION mcp.add_partition(parent text, since bigint, until bigint) ${AS_OWNER} AS $$
DECLARE
  name text := parent || to_char(to_timestamp(since / 1000) AT TIME ZONE 'UTC', '_YYYYMMDD_HH24MISS');
BEGIN
  ${REQUIRE_RIGHT}
  EXECUTE format('LOCK TABLE ONLY mcp.%I, mcp.%I IN SHARE UPDATE EXCLUSIVE MODE', parent, parent || '_other');
  EXECUTE format('CREATE TABLE mcp.%I (LIKE mcp.%I INCLUDING ALL) WITH (fillfactor = %s)',
    name, parent, CASE parent WHEN 'calls' THEN 45 ELSE 100 END);
  PERFORM set_config('lock_timeout', '20ms', true);
  EXECUTE format('ALTER TABLE mcp.%I ATTACH PARTITION mcp.%I FOR VALUES FROM (%L) TO (%L)',
    parent, name, mcp.first_id_at(since), mcp.first_id_at(until));
END $$;

-- Dropping locks the whole table for an instant. That lock is asked for only once all who held the
-- table a moment ago are done, so calls do not queue behind a backup or a long query.
CREATE FUNCTION mcp.drop_partition(parent text, name text) ${AS_OWNER} AS $$
DECLARE
  holders text[];
BEGIN
  ${REQUIRE_RIGHT}
  PERFORM FROM pg_inherits WHERE inhparent = ('mcp.' || parent)::regclass AND inhrelid = to_regclass(format('mcp.%I', name));
  IF NOT FOUND OR name = parent || '_other' THEN RETURN; END IF;
  EXECUTE format('LOCK TABLE ONLY mcp.%I, mcp.%I, mcp.%I IN SHARE UPDATE EXCLUSIVE MODE', parent, parent || '_other', name);
  FOR attempt IN 0..50 LOOP
    SELECT array_agg(virtualtransaction) INTO holders FROM pg_locks
    WHERE relation = ('mcp.' || parent)::regclass AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND granted AND pid <> pg_backend_pid() AND (attempt = 0 OR virtualtransaction = ANY(holders));
    EXIT WHEN holders IS NULL;
    IF attempt = 50 THEN RAISE lock_not_available; END IF;
    PERFORM pg_sleep(0.02);
  END LOOP;
  PERFORM set_config('lock_timeout', '20ms', true);
  EXECUTE format('DROP TABLE mcp.%I', name);
END $$;
`;

export const partitions: PreparedMigration = {
  prepare: (isLive) => [
    ...Object.entries(INDEXES).flatMap(([name, on]) => indexSteps(name, on, isLive)),
    { sql: CLOSE_OPEN_CALLS },
    // The week leaves time to finish the migration and a rolling deploy.
    { sql: (isLive ? withBriefLocks(limitIds('7 days')) : limitIds('1 hour')) + LIFT_IN_TIME },
    { sql: VALIDATE_IDS },
  ],
  sql,
};
