// A row of "call_payloads" is the ciphertext of one batch of a tenant's calls.
export const record = `
ALTER TABLE mcp.calls
  ADD kind text NOT NULL DEFAULT 'tool',
  ADD error_message text,
  ADD agent_id text COLLATE "C",
  ADD run_id text COLLATE "C",
  ADD tool_call_id text COLLATE "C",
  ADD client text,
  ADD is_personal boolean NOT NULL DEFAULT false,
  ADD writer uuid,
  ADD arguments_in uuid,
  ADD result_in uuid;

CREATE TABLE mcp.call_writers (
  id uuid PRIMARY KEY,
  seen_at timestamptz NOT NULL,
  first_open_call uuid NOT NULL
);

CREATE TABLE mcp.call_payloads (
  tenant_id text COLLATE "C" NOT NULL,
  id uuid NOT NULL,
  sealed text COLLATE "C" NOT NULL,
  PRIMARY KEY (tenant_id, id)
);
-- Ciphertext does not compress, so PostgreSQL need not try.
ALTER TABLE mcp.call_payloads ALTER sealed SET STORAGE EXTERNAL;
CREATE FUNCTION mcp.keep_payloads(text, uuid, text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO mcp.call_payloads VALUES ($1, $2, $3);
END $$;

CREATE TABLE mcp.quota_use (
  tenant_id text COLLATE "C" NOT NULL,
  key text COLLATE "C" NOT NULL,
  used float8 NOT NULL,
  ends_at timestamptz NOT NULL,
  PRIMARY KEY (tenant_id, key)
) WITH (fillfactor = 50);

-- Adds to every counter, or to none if one would pass its cap. Then it returns what each stands at.
CREATE FUNCTION mcp.spend_quotas(json) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  counter record;
  total float8;
  totals float8[] := '{}';
  fits boolean := true;
BEGIN
  FOR counter IN SELECT * FROM json_to_recordset($1) AS r ("tenantId" text, key text, calls float8, cap float8, "endsAt" float8) LOOP
    INSERT INTO mcp.quota_use AS stored VALUES (counter."tenantId", counter.key, counter.calls, to_timestamp(counter."endsAt" / 1000))
    ON CONFLICT (tenant_id, key) DO UPDATE SET used = stored.used + counter.calls RETURNING used INTO total;
    totals := totals || (total - counter.calls);
    fits := fits AND total <= counter.cap;
  END LOOP;
  IF fits THEN RETURN NULL; END IF;
  UPDATE mcp.quota_use stored SET used = used - r.calls
  FROM json_to_recordset($1) AS r ("tenantId" text, key text, calls float8)
  WHERE (stored.tenant_id, stored.key) = (r."tenantId", r.key);
  RETURN to_json(totals);
END $$;

CREATE FUNCTION mcp.start_calls(json, uuid) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO mcp.calls (tenant_id, id, started_at, user_id, kind, tool, server, approval_id, request_bytes,
    agent_id, run_id, tool_call_id, client, is_personal, arguments_in, writer)
  SELECT "tenantId", id, to_timestamp("startedAt" / 1000), "userId", coalesce(kind, 'tool'), tool, server, "approvalId", "requestBytes",
    "agentId", "runId", "toolCallId", client, "isPersonal" IS TRUE, "argumentsIn", $2
  FROM json_to_recordset($1) AS r ("tenantId" text, id uuid, "startedAt" float8, "userId" text, kind text, tool text,
    server text, "approvalId" uuid, "requestBytes" integer, "agentId" text, "runId" text, "toolCallId" text, client text,
    "isPersonal" boolean, "argumentsIn" uuid);
END $$;

CREATE OR REPLACE FUNCTION mcp.end_calls(json) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO mcp.calls (tenant_id, id, started_at, user_id, kind, tool, server, approval_id, request_bytes,
    agent_id, run_id, tool_call_id, client, is_personal, arguments_in,
    response_bytes, duration_ms, failure, error_code, error_message, warning, result_in)
  SELECT "tenantId", id, to_timestamp("startedAt" / 1000), "userId", coalesce(kind, 'tool'), tool, server, "approvalId", "requestBytes",
    "agentId", "runId", "toolCallId", client, "isPersonal" IS TRUE, "argumentsIn",
    "responseBytes", "durationMs", nullif(outcome, 'ok'), "errorCode", "errorMessage", warning, "resultIn"
  FROM json_to_recordset($1) AS r ("tenantId" text, id uuid, "startedAt" float8, "userId" text, kind text, tool text,
    server text, "approvalId" uuid, "requestBytes" integer, "agentId" text, "runId" text, "toolCallId" text, client text,
    "isPersonal" boolean, "argumentsIn" uuid, "responseBytes" integer, "durationMs" real, outcome text, "errorCode" text,
    "errorMessage" text, warning text, "resultIn" uuid)
  ON CONFLICT (tenant_id, id) DO UPDATE SET response_bytes = excluded.response_bytes, duration_ms = excluded.duration_ms,
    failure = excluded.failure, error_code = excluded.error_code, error_message = excluded.error_message,
    warning = excluded.warning, result_in = excluded.result_in;
END $$;

ALTER TABLE mcp.gateway_sessions ADD client_name text;
`;
