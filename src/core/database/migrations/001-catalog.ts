// Ids and names use the "C" collation: they are opaque, and comparing bytes is fastest.
// Text from remote servers and callers is `json` or `text`, since `jsonb` refuses an escaped NUL.
export const catalog = `
CREATE TABLE mcp.changes (
  id bigint GENERATED ALWAYS AS IDENTITY,
  xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
  at timestamptz NOT NULL DEFAULT now(),
  token uuid NOT NULL,
  events json NOT NULL,
  PRIMARY KEY (xid, id)
);

CREATE TABLE mcp.audit (
  tenant_id text COLLATE "C" NOT NULL,
  id uuid NOT NULL,
  at timestamptz NOT NULL DEFAULT now(),
  user_id text COLLATE "C",
  action text COLLATE "C" NOT NULL,
  target text COLLATE "C" NOT NULL,
  details json NOT NULL,
  PRIMARY KEY (tenant_id, id)
);
CREATE INDEX audit_by_action ON mcp.audit (tenant_id, action, id);
CREATE INDEX audit_by_target ON mcp.audit (tenant_id, target, id);
CREATE INDEX audit_by_user ON mcp.audit (tenant_id, user_id, id) WHERE user_id IS NOT NULL;

CREATE TABLE mcp.tool_lists (
  hash text COLLATE "C" PRIMARY KEY,
  tools text NOT NULL,
  stored_at timestamptz NOT NULL DEFAULT now()
);
-- Several times faster than the default, where this PostgreSQL has it.
DO $$ BEGIN
  IF EXISTS (SELECT FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)) THEN
    EXECUTE 'ALTER TABLE mcp.tool_lists ALTER tools SET COMPRESSION lz4';
  END IF;
END $$;

CREATE TABLE mcp.servers (
  id uuid PRIMARY KEY,
  tenant_id text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  definition jsonb NOT NULL,
  connection_id uuid NOT NULL,
  pinned_list_hash text COLLATE "C" REFERENCES mcp.tool_lists,
  version integer NOT NULL,
  created_at timestamptz NOT NULL,
  updated_at timestamptz NOT NULL,
  UNIQUE (tenant_id, name)
);
CREATE INDEX servers_by_pinned_list ON mcp.servers (pinned_list_hash) WHERE pinned_list_hash IS NOT NULL;

CREATE SEQUENCE mcp.listing_attempts;
CREATE TABLE mcp.listings (
  server_id uuid NOT NULL REFERENCES mcp.servers ON DELETE CASCADE,
  owner text COLLATE "C" NOT NULL,
  tenant_id text COLLATE "C" NOT NULL,
  connection_id uuid NOT NULL,
  state text NOT NULL DEFAULT 'pending',
  error text,
  warnings json NOT NULL DEFAULT '[]',
  profile json,
  list_hash text COLLATE "C" REFERENCES mcp.tool_lists,
  serving boolean NOT NULL DEFAULT false,
  listed_at timestamptz,
  failures integer NOT NULL DEFAULT 0,
  due_at timestamptz DEFAULT now(),
  attempt bigint NOT NULL DEFAULT 0,
  recorded_attempt bigint NOT NULL DEFAULT nextval('mcp.listing_attempts'),
  PRIMARY KEY (server_id, owner)
);
CREATE INDEX listings_by_tenant ON mcp.listings (tenant_id);
CREATE INDEX listings_by_due_time ON mcp.listings (due_at);
CREATE INDEX listings_by_list ON mcp.listings (list_hash);

CREATE TABLE mcp.approvals (
  tenant_id text COLLATE "C" NOT NULL,
  id uuid NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  tool text COLLATE "C" NOT NULL,
  server text COLLATE "C",
  owner text COLLATE "C" NOT NULL,
  reach text,
  tool_version text NOT NULL,
  definition text NOT NULL,
  tool_changes text NOT NULL,
  fingerprint text COLLATE "C" NOT NULL,
  arguments text NOT NULL,
  status text NOT NULL DEFAULT 'pending',
  reason text,
  decided_by text,
  decided_at timestamptz,
  created_at timestamptz NOT NULL DEFAULT now(),
  expires_at timestamptz NOT NULL,
  PRIMARY KEY (tenant_id, id)
);
CREATE UNIQUE INDEX approvals_open ON mcp.approvals (tenant_id, fingerprint)
  WHERE status IN ('pending', 'approved', 'rejected');
CREATE INDEX approvals_by_status ON mcp.approvals (tenant_id, status, id);

-- A success leaves "failure" null and so changes no indexed column: with the room that fillfactor
-- leaves, completing its row touches no index.
CREATE TABLE mcp.calls (
  tenant_id text COLLATE "C" NOT NULL,
  id uuid NOT NULL,
  started_at timestamptz NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  tool text COLLATE "C" NOT NULL,
  server text COLLATE "C",
  approval_id uuid,
  request_bytes integer NOT NULL,
  response_bytes integer,
  duration_ms real,
  failure text COLLATE "C",
  error_code text,
  warning text,
  PRIMARY KEY (tenant_id, id)
) WITH (fillfactor = 45);
CREATE INDEX calls_by_tool ON mcp.calls (tenant_id, tool, id);
CREATE INDEX calls_by_server ON mcp.calls (tenant_id, server, id);
CREATE INDEX calls_by_user ON mcp.calls (tenant_id, user_id, id);
CREATE INDEX calls_by_failure ON mcp.calls (tenant_id, failure, id) WHERE failure IS NOT NULL;

-- A function keeps its plan, as a prepared statement would, and also works through any pooler.
CREATE FUNCTION mcp.start_calls(json) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO mcp.calls (tenant_id, id, started_at, user_id, tool, server, approval_id, request_bytes)
  SELECT "tenantId", id, to_timestamp("startedAt" / 1000), "userId", tool, server, "approvalId", "requestBytes"
  FROM json_to_recordset($1) AS r ("tenantId" text, id uuid, "startedAt" float8, "userId" text,
    tool text, server text, "approvalId" uuid, "requestBytes" integer);
END $$;

CREATE FUNCTION mcp.end_calls(json) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO mcp.calls (tenant_id, id, started_at, user_id, tool, server, approval_id,
    request_bytes, response_bytes, duration_ms, failure, error_code, warning)
  SELECT "tenantId", id, to_timestamp("startedAt" / 1000), "userId", tool, server, "approvalId",
    "requestBytes", "responseBytes", "durationMs", nullif(outcome, 'ok'), "errorCode", warning
  FROM json_to_recordset($1) AS r ("tenantId" text, id uuid, "startedAt" float8, "userId" text,
    tool text, server text, "approvalId" uuid, "requestBytes" integer, "responseBytes" integer,
    "durationMs" real, outcome text, "errorCode" text, warning text)
  ON CONFLICT (tenant_id, id) DO UPDATE SET response_bytes = excluded.response_bytes,
    duration_ms = excluded.duration_ms, failure = excluded.failure,
    error_code = excluded.error_code, warning = excluded.warning;
END $$;
`;
