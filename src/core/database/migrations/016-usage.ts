// `RollupRepository` describes the three tables. Their times are milliseconds since 1970.
// A write to a call that began over a minute ago may come after its quarter of an hour was summed up.
const LATE = `date_part('epoch', now()) * 1000 - 60000`;
const LATE_ID = `mcp.first_id_at((${LATE})::bigint)`;

export const usage = `
CREATE TABLE mcp.usage_rollups (
  tenant_id text COLLATE "C" NOT NULL,
  grain text COLLATE "C" NOT NULL,
  span integer NOT NULL,
  at bigint NOT NULL,
  server text COLLATE "C" NOT NULL,
  tool text COLLATE "C" NOT NULL,
  is_personal boolean NOT NULL,
  calls bigint NOT NULL,
  errors bigint NOT NULL,
  timed bigint NOT NULL,
  total_ms double precision NOT NULL,
  histogram numeric NOT NULL,
  PRIMARY KEY (tenant_id, grain, span, at, server, tool, is_personal)
);
-- For retention. An index on "at" would tempt the planner to read the rollups of all tenants for one.
CREATE INDEX usage_rollups_by_end ON mcp.usage_rollups ((at + span));

CREATE TABLE mcp.usage_pending (
  tenant_id text COLLATE "C" NOT NULL,
  at bigint NOT NULL,
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  PRIMARY KEY (tenant_id, at, id)
);

CREATE TABLE mcp.usage_coverage (
  id boolean PRIMARY KEY DEFAULT true CHECK (id),
  since bigint NOT NULL,
  until bigint NOT NULL
);

CREATE FUNCTION mcp.quarter_of(uuid) RETURNS bigint LANGUAGE sql IMMUTABLE
  AS $$ SELECT ('x' || encode(substr(uuid_send($1), 1, 6), 'hex'))::bit(48)::bigint / 900000 * 900000 $$;

-- It leaves out calls that are gone, so that nothing is kept of a removed tenant.
CREATE FUNCTION mcp.note_late_calls(tenants text[], ids uuid[]) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO mcp.usage_pending (tenant_id, at)
  SELECT DISTINCT tenant, mcp.quarter_of(call) FROM unnest(tenants, ids) AS given (tenant, call),
    LATERAL (SELECT FROM mcp.calls WHERE tenant_id = tenant AND id = call LIMIT 1) AS stored
  WHERE call < ${LATE_ID};
END $$;

CREATE FUNCTION mcp.note_late_calls(json) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  PERFORM mcp.note_late_calls(array_agg("tenantId"), array_agg(id))
  FROM json_to_recordset($1) AS r ("tenantId" text, id uuid) WHERE id < ${LATE_ID} HAVING count(*) > 0;
END $$;

CREATE FUNCTION mcp.start_calls(json, uuid, earliest float8) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO mcp.calls (tenant_id, id, started_at, user_id, kind, tool, server, approval_id, request_bytes,
    agent_id, run_id, tool_call_id, client, is_personal, arguments_in, writer)
  SELECT "tenantId", id, to_timestamp("startedAt" / 1000), "userId", coalesce(kind, 'tool'), tool, server, "approvalId", "requestBytes",
    "agentId", "runId", "toolCallId", client, "isPersonal" IS TRUE, "argumentsIn", $2
  FROM json_to_recordset($1) AS r ("tenantId" text, id uuid, "startedAt" float8, "userId" text, kind text, tool text,
    server text, "approvalId" uuid, "requestBytes" integer, "agentId" text, "runId" text, "toolCallId" text, client text,
    "isPersonal" boolean, "argumentsIn" uuid);
  IF earliest < ${LATE} THEN PERFORM mcp.note_late_calls($1); END IF;
END $$;

-- The short way for the usual outcome. It returns how many of the calls were open, and leaves the others to "end_calls".
-- Unlike an UPDATE with a join, an upsert always finds its rows by their key. One that it had to make is taken out again.
CREATE FUNCTION mcp.succeed_calls(earliest float8, tenants text[], ids uuid[], sizes integer[], durations real[], payloads uuid[])
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  total integer;
  made uuid[];
  made_for text[];
BEGIN
  WITH ended AS (
    INSERT INTO mcp.calls AS stored (tenant_id, id, response_bytes, duration_ms, result_in, started_at, user_id, tool, request_bytes)
    SELECT unnest(tenants), unnest(ids), unnest(sizes), unnest(durations), unnest(payloads), 'epoch', '', '', -1
    ON CONFLICT (tenant_id, id) DO UPDATE SET response_bytes = excluded.response_bytes, duration_ms = excluded.duration_ms, result_in = excluded.result_in
    WHERE stored.duration_ms IS NULL AND stored.failure IS NULL
    RETURNING tenant_id, id, request_bytes < 0 AS is_made
  ), noted AS (
    INSERT INTO mcp.feed_backlog (tenant_id, type, ids)
    SELECT tenant_id, 'call.finished', array_agg(id) FROM ended WHERE NOT is_made GROUP BY tenant_id
  )
  SELECT count(*) FILTER (WHERE NOT is_made), array_agg(id) FILTER (WHERE is_made), array_agg(tenant_id) FILTER (WHERE is_made)
  INTO total, made, made_for FROM ended;
  IF made IS NOT NULL THEN DELETE FROM mcp.calls WHERE tenant_id = ANY(made_for) AND id = ANY(made); END IF;
  IF earliest < ${LATE} THEN PERFORM mcp.note_late_calls(tenants, ids); END IF;
  RETURN total;
END $$;

ALTER FUNCTION mcp.end_calls RENAME TO store_outcomes;
CREATE FUNCTION mcp.end_calls(json) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  PERFORM mcp.store_outcomes($1);
  PERFORM mcp.note_late_calls($1);
END $$;
`;
