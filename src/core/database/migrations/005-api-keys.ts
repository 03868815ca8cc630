// For the standalone server. A revoked key keeps its row, so that the audit trail can be read.
export const apiKeys = `
CREATE TABLE mcp.api_keys (
  id uuid PRIMARY KEY,
  tenant_id text COLLATE "C" NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  role text NOT NULL,
  toolset text COLLATE "C",
  description text,
  hash text COLLATE "C" NOT NULL UNIQUE,
  last_characters text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  revoked_at timestamptz
);
CREATE INDEX api_keys_by_tenant ON mcp.api_keys (tenant_id, id);
`;
