/** The extension for MCP Apps, in which a tool comes with a page for the client to show. */
export const APPS_EXTENSION = 'io.modelcontextprotocol/ui';

/**
 * No sampling and no roots: a remote server gets neither a model nor a view of any files. Servers
 * offer their apps only to a client that says it can show them, as the gateway's clients may.
 */
export const CLIENT_CAPABILITIES = {
  elicitation: { form: {}, url: {} },
  extensions: { [APPS_EXTENSION]: { mimeTypes: ['text/html;profile=mcp-app'] } },
};

/** We check schemas elsewhere. Without this, each SDK client would build an Ajv of its own. */
export const NO_VALIDATOR = {
  getValidator(): never {
    throw new Error('The SDK client does not validate against JSON Schemas here.');
  },
};

export const CLIENT_OPTIONS = {
  capabilities: CLIENT_CAPABILITIES,
  jsonSchemaValidator: NO_VALIDATOR,
};
