// "id" is a hash of the session id and its caller, so a row gives nobody a session.
export const gateway = `
CREATE TABLE mcp.gateway_sessions (
  tenant_id text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  protocol_version text NOT NULL,
  question_modes text[] NOT NULL,
  log_level text,
  subscriptions text[] NOT NULL DEFAULT '{}',
  used_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, id)
);
CREATE INDEX gateway_sessions_by_user ON mcp.gateway_sessions (tenant_id, user_id, used_at);
`;
