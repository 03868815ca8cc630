// An operation does its untimed preparation, then returns the same work in two forms: a route (`verb`,
// `path`, `body`), and `method`, as a service, the name of a method and what follows the caller. It may
// lack either form, and may name a `caller` of another tenant.

const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

let counter = 0;
export const unique = () => `n${++counter}`;

export const api = (verb, path, body, ...method) => ({ verb, path: `api/${path}`, body, method });
export const get = (path, ...method) => api('GET', path, undefined, ...method);
export const remove = (path, ...method) => api('DELETE', path, undefined, ...method);
export const serviceOnly = (...method) => ({ method });

export const gateway = (method, params = {}) => ({
  verb: 'POST',
  path: 'gateway',
  headers: {
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': method,
    ...(params.name && { 'mcp-name': params.name }),
  },
  body: { jsonrpc: '2.0', id: 1, method, params: { ...params, _meta: MODERN_META } },
});
