// "call_hash" covers a call's user, tool and arguments, whatever the tool's version. It and
// "connection_id" are null in approvals that were asked for before this migration. Nobody knows
// whether the host's policy asked for those, so no allow rule closes them.
export const promises = `
ALTER TABLE mcp.approvals
  ADD call_hash text COLLATE "C",
  ADD connection_id uuid,
  ADD overrides_allow boolean NOT NULL DEFAULT true;

CREATE TABLE mcp.deleted_servers (
  tenant_id text COLLATE "C" PRIMARY KEY,
  highest_version integer NOT NULL
);
`;
