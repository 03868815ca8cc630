// What happens is noted in "feed_backlog" by the statement that stores it, without any lock.
// `FeedOrderRepository` later moves the committed rows to "feed_entries", and gives them their order.
// The triggers are silent during a restore, which brings the feed's own rows with it.
const NOT_RESTORING = `current_setting('mcp.restoring', true) IS DISTINCT FROM 'on'`;

export const feed = `
CREATE TABLE mcp.feed_backlog (
  at timestamptz NOT NULL DEFAULT clock_timestamp(),
  arrival bigserial,
  tenant_id text COLLATE "C" NOT NULL,
  type text COLLATE "C" NOT NULL,
  ids uuid[] NOT NULL,
  bytes integer NOT NULL DEFAULT 0,
  change json,
  PRIMARY KEY (at, arrival)
);

CREATE TABLE mcp.feed_entries (
  position bigint PRIMARY KEY,
  at timestamptz NOT NULL,
  tenant_id text COLLATE "C" NOT NULL,
  type text COLLATE "C" NOT NULL,
  ids uuid[] NOT NULL,
  bytes integer NOT NULL,
  change json
);
CREATE INDEX feed_entries_by_tenant ON mcp.feed_entries (tenant_id, position);

CREATE TABLE mcp.feed_horizons (
  tenant_id text COLLATE "C" PRIMARY KEY,
  position bigint NOT NULL
);

CREATE TABLE mcp.feed_marks (
  name text COLLATE "C" PRIMARY KEY,
  position bigint NOT NULL
);

CREATE FUNCTION mcp.feed_audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO mcp.feed_backlog (tenant_id, type, ids, bytes)
  VALUES (NEW.tenant_id, 'audit.' || NEW.action, ARRAY[NEW.id], octet_length(NEW.details::text));
  RETURN NULL;
END $$;
CREATE TRIGGER feed AFTER INSERT ON mcp.audit
  FOR EACH ROW WHEN (${NOT_RESTORING}) EXECUTE FUNCTION mcp.feed_audit();

CREATE FUNCTION mcp.feed_approval() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO mcp.feed_backlog (tenant_id, type, ids, bytes, change)
  VALUES (NEW.tenant_id,
    'approval.' || CASE WHEN TG_OP = 'INSERT' THEN 'requested'
      WHEN (OLD.status, NEW.status) = ('used', 'approved') THEN 'restored' ELSE NEW.status END,
    ARRAY[NEW.id], octet_length(NEW.arguments) + octet_length(NEW.tool_changes),
    json_build_object('id', gen_random_uuid(), 'status', NEW.status, 'reason', NEW.reason));
  RETURN NULL;
END $$;
CREATE TRIGGER feed_request AFTER INSERT ON mcp.approvals
  FOR EACH ROW WHEN (${NOT_RESTORING}) EXECUTE FUNCTION mcp.feed_approval();
CREATE TRIGGER feed_change AFTER UPDATE OF status ON mcp.approvals
  FOR EACH ROW WHEN (OLD.status <> NEW.status) EXECUTE FUNCTION mcp.feed_approval();

-- A call enters the feed with its first outcome. A later one only corrects its row, and only if it
-- was measured: "unknown", from a replica that took the call for lost, replaces nothing.
-- A row that was stored and is gone has been removed with its tenant, and must not come back. Taking
-- it out again costs the usual batch nothing, unlike looking for each row first.
CREATE OR REPLACE FUNCTION mcp.end_calls(json) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  has_repeats boolean;
  has_revived boolean;
  revived constant uuid := '00000000-0000-0000-0000-000000000000';
BEGIN
  WITH given AS (
    SELECT * FROM json_to_recordset($1) AS r ("tenantId" text, id uuid, "startedAt" float8, "userId" text, kind text, tool text,
      server text, "approvalId" uuid, "requestBytes" integer, "agentId" text, "runId" text, "toolCallId" text, client text,
      "isPersonal" boolean, "argumentsIn" uuid, "responseBytes" integer, "durationMs" real, outcome text, "errorCode" text,
      "errorMessage" text, warning text, "resultIn" uuid, "isStored" boolean)
  ), ended AS (
    INSERT INTO mcp.calls AS stored (tenant_id, id, started_at, user_id, kind, tool, server, approval_id, request_bytes,
      agent_id, run_id, tool_call_id, client, is_personal, arguments_in,
      response_bytes, duration_ms, failure, error_code, error_message, warning, result_in, writer)
    SELECT "tenantId", id, to_timestamp("startedAt" / 1000), "userId", coalesce(kind, 'tool'), tool, server, "approvalId", "requestBytes",
      "agentId", "runId", "toolCallId", client, "isPersonal" IS TRUE, "argumentsIn",
      "responseBytes", "durationMs", nullif(outcome, 'ok'), "errorCode", "errorMessage", warning, "resultIn",
      CASE WHEN "isStored" THEN revived END
    FROM given
    ON CONFLICT (tenant_id, id) DO UPDATE SET response_bytes = excluded.response_bytes, duration_ms = excluded.duration_ms,
      failure = excluded.failure, error_code = excluded.error_code, error_message = excluded.error_message,
      warning = excluded.warning, result_in = excluded.result_in
    WHERE stored.duration_ms IS NULL AND stored.failure IS NULL
    RETURNING tenant_id, id, (writer = revived) IS TRUE AS is_revived
  ), noted AS (
    INSERT INTO mcp.feed_backlog (tenant_id, type, ids)
    SELECT tenant_id, 'call.finished', array_agg(id) FROM ended WHERE NOT is_revived GROUP BY tenant_id
  )
  SELECT count(*) < (SELECT count(*) FROM given), bool_or(is_revived) INTO has_repeats, has_revived FROM ended;
  IF has_revived THEN
    WITH gone AS (
      DELETE FROM mcp.calls stored USING json_to_recordset($1) AS r ("tenantId" text, id uuid)
      WHERE (stored.tenant_id, stored.id) = (r."tenantId", r.id) AND writer = revived
      RETURNING stored.tenant_id, result_in
    )
    DELETE FROM mcp.call_payloads WHERE (tenant_id, id) IN (SELECT * FROM gone);
  END IF;
  IF NOT has_repeats THEN RETURN; END IF;

  UPDATE mcp.calls stored SET response_bytes = r."responseBytes", duration_ms = r."durationMs", failure = nullif(r.outcome, 'ok'),
    error_code = r."errorCode", error_message = r."errorMessage", warning = r.warning, result_in = r."resultIn"
  FROM json_to_recordset($1) AS r ("tenantId" text, id uuid, "responseBytes" integer, "durationMs" real, outcome text,
    "errorCode" text, "errorMessage" text, warning text, "resultIn" uuid)
  WHERE (stored.tenant_id, stored.id) = (r."tenantId", r.id) AND r."durationMs" IS NOT NULL;
END $$;

CREATE TABLE mcp.webhooks (
  id uuid PRIMARY KEY,
  tenant_id text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  sealed text COLLATE "C" NOT NULL,
  origin text NOT NULL,
  events text[] NOT NULL,
  enabled boolean NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  updated_at timestamptz NOT NULL DEFAULT now(),
  position bigint NOT NULL,
  due_at timestamptz NOT NULL DEFAULT now(),
  lease uuid,
  failures integer NOT NULL DEFAULT 0,
  last_success_at timestamptz,
  last_error text,
  last_error_at timestamptz,
  given_up integer NOT NULL DEFAULT 0,
  overtaken_at timestamptz,
  UNIQUE (tenant_id, name)
) WITH (fillfactor = 50);

CREATE TABLE mcp.webhook_retries (
  webhook_id uuid NOT NULL REFERENCES mcp.webhooks ON DELETE CASCADE,
  position bigint NOT NULL,
  tenant_id text COLLATE "C" NOT NULL,
  attempts integer NOT NULL,
  first_failed_at timestamptz NOT NULL DEFAULT now(),
  due_at timestamptz NOT NULL,
  PRIMARY KEY (webhook_id, position)
);
CREATE INDEX webhook_retries_by_due_time ON mcp.webhook_retries (webhook_id, due_at);
`;
