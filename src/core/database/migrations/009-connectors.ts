// "user_id" is empty for a server of the whole tenant, and "tenant_id" for the host's copy of a
// connector. A row of "entered_keys" holds the name of a key in the secret store, never its value.
export const connectors = `
ALTER TABLE mcp.servers
  ADD user_id text COLLATE "C" NOT NULL DEFAULT '',
  ADD disabled_by text COLLATE "C",
  ADD connector jsonb,
  DROP CONSTRAINT servers_tenant_id_name_key,
  ADD UNIQUE (tenant_id, user_id, name);

CREATE TABLE mcp.removed_access (
  tenant_id text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  access jsonb NOT NULL,
  PRIMARY KEY (tenant_id, name)
);

CREATE TABLE mcp.entered_keys (
  key text COLLATE "C" PRIMARY KEY,
  tenant_id text COLLATE "C" NOT NULL,
  server_id uuid REFERENCES mcp.servers ON DELETE SET NULL,
  owner text COLLATE "C" NOT NULL,
  header text COLLATE "C",
  remove_at timestamptz NOT NULL
);
CREATE INDEX entered_keys_by_server ON mcp.entered_keys (server_id, owner);
CREATE INDEX entered_keys_by_tenant ON mcp.entered_keys (tenant_id);

CREATE TABLE mcp.secrets (
  tenant_id text COLLATE "C" NOT NULL,
  key text COLLATE "C" NOT NULL,
  sealed text COLLATE "C" NOT NULL,
  PRIMARY KEY (tenant_id, key)
);

ALTER TABLE mcp.api_keys ADD groups text[] NOT NULL DEFAULT '{}';
`;
