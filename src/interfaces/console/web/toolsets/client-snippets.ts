export const CLIENTS = {
  claude: 'Claude Code',
  cursor: 'Cursor',
  vscode: 'VS Code',
  codex: 'Codex',
  opencode: 'opencode',
};

export type Client = keyof typeof CLIENTS;

/** A snippet names this variable and holds no key, so its file can be committed. */
const VARIABLE = 'MCP_CATALOG_KEY';
const SET_VARIABLE = `Set the environment variable ${VARIABLE} to an API key or a token, then`;

const json = (value: object) => JSON.stringify(value, null, 2);
const bearer = (reference: string) => ({ Authorization: `Bearer ${reference}` });

/** What to give a client so that it reaches the gateway at `url`, and where to put it. */
export function snippetFor(client: Client, name: string, url: string) {
  const snippets: Record<Client, { steps: string; text: string }> = {
    claude: {
      steps: `${SET_VARIABLE} run:`,
      // A name that starts with a dash would be read as an option.
      text: `claude mcp add --transport http ${name.replace(/^-/, '_')} ${url} \\\n  --header "Authorization: Bearer $${VARIABLE}"`,
    },
    cursor: {
      steps: `${SET_VARIABLE} add this to .cursor/mcp.json:`,
      text: json({ mcpServers: { [name]: { url, headers: bearer(`\${env:${VARIABLE}}`) } } }),
    },
    vscode: {
      steps:
        'Add this to .vscode/mcp.json. VS Code asks for the API key or token when it first connects.',
      text: json({
        inputs: [
          {
            id: `${name}-key`,
            type: 'promptString',
            description: `Key for ${name}`,
            password: true,
          },
        ],
        servers: { [name]: { type: 'http', url, headers: bearer(`\${input:${name}-key}`) } },
      }),
    },
    codex: {
      steps: `${SET_VARIABLE} add this to ~/.codex/config.toml:`,
      text: [
        `[mcp_servers.${name}]`,
        `url = "${url}"`,
        `bearer_token_env_var = "${VARIABLE}"`,
        // Otherwise Codex asks before the gateway does, and `codex exec` cancels the call.
        '# Leaves approval to the gateway.',
        'default_tools_approval_mode = "approve"',
      ].join('\n'),
    },
    opencode: {
      steps: `${SET_VARIABLE} add this to opencode.json:`,
      text: json({
        mcp: {
          [name]: { type: 'remote', url, oauth: false, headers: bearer(`{env:${VARIABLE}}`) },
        },
      }),
    },
  };
  return snippets[client];
}
