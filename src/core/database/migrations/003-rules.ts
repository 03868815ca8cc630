// A rule names its tool or server and refers to no row, so a deny rule outlives the server.
export const rules = `
CREATE TABLE mcp.approval_rules (
  tenant_id text COLLATE "C" NOT NULL,
  id uuid NOT NULL,
  fingerprint text COLLATE "C" NOT NULL,
  effect text NOT NULL,
  tool text COLLATE "C",
  server text COLLATE "C",
  user_id text COLLATE "C",
  conditions json NOT NULL,
  expires_at timestamptz,
  reason text,
  versions text[],
  reach text,
  created_by text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, id),
  UNIQUE (tenant_id, fingerprint),
  CHECK ((tool IS NULL) <> (server IS NULL)),
  CHECK ((effect = 'allow') = (versions IS NOT NULL))
);

CREATE TABLE mcp.approved_tools (
  tenant_id text COLLATE "C" NOT NULL,
  tool text COLLATE "C" NOT NULL,
  owner text COLLATE "C" NOT NULL,
  definition text NOT NULL,
  PRIMARY KEY (tenant_id, tool, owner)
);
`;
