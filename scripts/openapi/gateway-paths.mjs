// The gateway, as far as HTTP goes. MCP's own specification describes the messages.
import { AT_ROOT, BESIDE_API, openOperation } from './open-paths.mjs';
import {
  CONTEXT_HEADERS,
  TEXT,
  events,
  headers,
  json,
  parameter,
  pathParameters,
} from './parts.mjs';
import { limits } from './source.mjs';

const TARGETS = [
  { path: '/gateway', suffix: '', what: "the caller's whole catalog" },
  { path: '/gateway/toolsets/{toolset}', suffix: 'Toolset', what: 'one toolset' },
  { path: '/gateway/servers/{server}', suffix: 'Server', what: 'one server' },
];

const TEXTS = { type: 'array', items: TEXT };
const MESSAGE = { type: 'object', description: 'A JSON-RPC 2.0 message of MCP.' };
const MESSAGES = json({
  anyOf: [
    MESSAGE,
    {
      type: 'array',
      description: 'A batch, which versions after 2025-03-26 do not have.',
      minItems: 1,
      maxItems: limits.GATEWAY.maxBatch,
      items: MESSAGE,
    },
  ],
});
const STREAM = events({
  type: 'array',
  items: { type: 'object', properties: { event: { ...TEXT, const: 'message' }, data: MESSAGE } },
});

const choice = (...choices) => ({ ...TEXT, enum: choices });
const PARAMETERS = [
  parameter('query', 'mode', 'Offers only `search_tools` and `call_tool`.', choice('search')),
  parameter(
    'query',
    'format',
    'Fits the schemas to a model provider.',
    choice(...limits.GATEWAY.formats),
  ),
  parameter(
    'query',
    'apps',
    'Lets MCP Apps call tools though several servers have one.',
    choice('shared'),
  ),
  parameter(
    'query',
    'maxOutputBytes',
    "Cuts a tool's result. It can only lower the host's limit.",
    {
      type: 'integer',
      minimum: 1,
      maximum: Number.MAX_SAFE_INTEGER,
    },
  ),
  parameter('header', 'MCP-Protocol-Version', 'The version of MCP that the request speaks.'),
];
const SESSION = parameter('header', 'Mcp-Session-Id', 'From the answer to `initialize`.');
const MIRRORED = [
  parameter('header', 'Mcp-Method', "From version 2026-07-28, the message's method."),
  parameter('header', 'Mcp-Name', 'From version 2026-07-28, the name or URI that it is about.'),
];

const refusal = (description, named) => ({
  description,
  headers: named && headers(named),
  content: json(MESSAGE),
});
const REFUSALS = {
  401: refusal('The caller is not signed in.', { 'WWW-Authenticate': 'How to get a token.' }),
  default: refusal('Any other refusal, as a JSON-RPC error.'),
};
const NO_SESSION = { 405: refusal('The request names no session.', { Allow: '`POST`.' }) };

export const GATEWAY_PATHS = Object.fromEntries([
  ...TARGETS.map((target) => [target.path, endpointOf(target)]),
  ...TARGETS.map((target) => [
    `/.well-known/oauth-protected-resource/mcp${target.path}`,
    metadataOf(target),
  ]),
]);

function endpointOf({ path, suffix, what }) {
  const operation = (name, { summary, parameters, requestBody, responses }) => ({
    operationId: `Gateway_${name}${suffix}`,
    tags: ['Gateway'],
    summary,
    description: "This is MCP's Streamable HTTP, for an MCP client. Needs the `agent` role.",
    'x-role': 'agent',
    parameters: [...pathParameters(path), ...PARAMETERS, ...parameters],
    requestBody,
    responses: { ...responses, ...REFUSALS },
  });
  return {
    servers: BESIDE_API,
    post: operation('post', {
      summary: `Send an MCP message about ${what}`,
      parameters: [SESSION, ...MIRRORED, ...CONTEXT_HEADERS],
      requestBody: { required: true, content: MESSAGES },
      responses: {
        200: {
          description: 'The answer, alone or at the end of a stream.',
          headers: headers({ 'Mcp-Session-Id': 'Sent in answer to `initialize`.' }),
          content: { ...MESSAGES, ...STREAM },
        },
        202: { description: 'The message needs no answer.' },
      },
    }),
    get: operation('listen', {
      summary: `Follow a session's notifications about ${what}`,
      parameters: [{ ...SESSION, required: true }],
      responses: {
        200: { description: 'Notifications, until either side closes.', content: STREAM },
        ...NO_SESSION,
      },
    }),
    delete: operation('end', {
      summary: `End a session with ${what}`,
      parameters: [{ ...SESSION, required: true }],
      responses: { 200: { description: 'Done.' }, ...NO_SESSION },
    }),
  };
}

function metadataOf({ path, suffix, what }) {
  return {
    servers: AT_ROOT,
    get: openOperation(`Gateway_describe${suffix}`, {
      summary: `Find out where to get a token for ${what}`,
      description: 'This is the metadata of RFC 9728. It exists only with `authorizationServers`.',
      parameters: pathParameters(path),
      responses: {
        200: {
          description: 'OK.',
          content: json({
            type: 'object',
            properties: {
              resource: TEXT,
              authorization_servers: TEXTS,
              scopes_supported: TEXTS,
              bearer_methods_supported: TEXTS,
            },
            required: ['resource', 'authorization_servers', 'bearer_methods_supported'],
          }),
        },
      },
    }),
  };
}
