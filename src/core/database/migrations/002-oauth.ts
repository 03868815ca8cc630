// "sealed" is AES-256-GCM ciphertext. "binding" is a hash of the endpoint and client that a row
// was made for, so a row is never used with any other.
export const oauth = `
CREATE TABLE mcp.oauth_clients (
  server_id uuid PRIMARY KEY REFERENCES mcp.servers ON DELETE CASCADE,
  tenant_id text COLLATE "C" NOT NULL,
  binding text COLLATE "C" NOT NULL,
  issuer text COLLATE "C" NOT NULL,
  sealed text COLLATE "C",
  registered_at timestamptz
);

CREATE TABLE mcp.oauth_grants (
  server_id uuid NOT NULL REFERENCES mcp.servers ON DELETE CASCADE,
  owner text COLLATE "C" NOT NULL,
  tenant_id text COLLATE "C" NOT NULL,
  binding text COLLATE "C" NOT NULL,
  issuer text COLLATE "C" NOT NULL,
  sealed text COLLATE "C" NOT NULL,
  revision uuid NOT NULL,
  leased_until timestamptz,
  demanded_scopes text[] NOT NULL DEFAULT '{}',
  connected_by text COLLATE "C" NOT NULL,
  connected_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (server_id, owner)
);

CREATE TABLE mcp.oauth_flows (
  id text COLLATE "C" PRIMARY KEY,
  server_id uuid NOT NULL REFERENCES mcp.servers ON DELETE CASCADE,
  owner text COLLATE "C" NOT NULL,
  tenant_id text COLLATE "C" NOT NULL,
  sealed text NOT NULL,
  expires_at timestamptz NOT NULL
);
CREATE INDEX oauth_flows_by_owner ON mcp.oauth_flows (server_id, owner);
CREATE INDEX oauth_flows_by_expiry ON mcp.oauth_flows (expires_at);
`;
