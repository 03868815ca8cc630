export const apps = `
ALTER TABLE mcp.gateway_sessions ADD shows_apps boolean NOT NULL DEFAULT false;
`;
