// "holder" is a hash of a user and a connection, and "links" are hashes of URIs, newest first.
// "home" names the database and table in which a session was stored, so that a copy can tell.
export const links = `
CREATE TABLE mcp.given_links (
  holder text COLLATE "C" PRIMARY KEY,
  tenant_id text COLLATE "C" NOT NULL,
  links text[] NOT NULL,
  expires_at timestamptz NOT NULL
);
ALTER TABLE mcp.remote_sessions ADD home text;
ALTER TABLE mcp.approvals ADD meta text;
`;
