// "slot" is a hash of the connection and the user, and null once the session has ended. "seats" has
// a number for each replica that is in the session. There is no foreign key, since a connector may
// have no row in "servers".
export const remoteSessions = `
CREATE TABLE mcp.remote_sessions (
  id uuid PRIMARY KEY,
  slot text COLLATE "C" UNIQUE,
  tenant_id text COLLATE "C" NOT NULL,
  server_id uuid NOT NULL,
  connection_id uuid NOT NULL,
  owner text COLLATE "C" NOT NULL,
  sealed text COLLATE "C",
  secrets_may_differ boolean NOT NULL DEFAULT false,
  seats integer[] NOT NULL DEFAULT '{0}',
  last_seat integer NOT NULL DEFAULT 0,
  leased_until timestamptz NOT NULL,
  kept_until timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX remote_sessions_by_server ON mcp.remote_sessions (server_id, owner);
`;
