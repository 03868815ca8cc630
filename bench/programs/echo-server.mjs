// An MCP server that costs as little as it can, so that the client is what gets measured. Each URL
// is a virtual server, and its query says how it behaves:
//   era=modern  reply=sse  tools=20  list=shared  resources=100  hang=1  watch=1  webhook=1
import { once } from 'node:events';
import { createServer } from 'node:http';
import { listenFarAway } from '../../scripts/distant-server.mjs';
import { range } from '../harness/measure.mjs';
import { toolList } from './echo-tools.mjs';

const MODERN = '2026-07-28';
const SERVER_INFO = { name: 'echo', version: '1.0.0' };
const LINE = 'A line of a "long" result, with the quotes and line breaks that JSON escapes.\n';

const listeners = [];
const servers = new Map();
const paddings = new Map();
const delivered = new Set();
let duplicates = 0;
let lastSession = 0;
let requests = 0;

const padding = (bytes) => LINE.repeat(bytes / LINE.length + 1).slice(0, bytes);
const entries = (server, entry) => range(Number(server.resources ?? 0)).map(entry);

function capabilitiesOf(server) {
  return server.resources
    ? { tools: {}, resources: {}, prompts: {}, completions: {} }
    : { tools: {} };
}

const SHARED_METHODS = {
  'tools/list': (server) => {
    server.listedAt.push(Date.now());
    const label = `${server.list ?? server.name} ${server.edition}`;
    return { tools: toolList(Number(server.tools ?? 1), label) };
  },
  'resources/list': (server) => ({
    resources: entries(server, (index) => ({ uri: `doc://${index}`, name: `Document ${index}` })),
  }),
  'resources/templates/list': () => ({ resourceTemplates: [] }),
  'resources/read': (server, { uri }) => ({
    contents: [{ uri, text: padding(Number(server.resourceBytes ?? 100)) }],
  }),
  'prompts/list': (server) => ({ prompts: entries(server, (index) => ({ name: `p${index}` })) }),
  'completion/complete': () => ({ completion: { values: ['first', 'second'] } }),
  'prompts/get': () => ({ messages: [{ role: 'user', content: { type: 'text', text: LINE } }] }),
};
const LEGACY_METHODS = {
  ...SHARED_METHODS,
  ping: () => ({}),
  initialize: (server, { protocolVersion }) => ({
    protocolVersion,
    capabilities: capabilitiesOf(server),
    serverInfo: SERVER_INFO,
  }),
};
const MODERN_METHODS = {
  ...SHARED_METHODS,
  'server/discover': (server) => ({
    supportedVersions: [MODERN],
    capabilities: capabilitiesOf(server),
    _meta: { 'io.modelcontextprotocol/serverInfo': SERVER_INFO },
  }),
};

function serverAt(url) {
  if (!servers.has(url)) {
    const [path, query] = url.split('?');
    const behaviour = Object.fromEntries(new URLSearchParams(query));
    const state = { sessions: new Set(), listedAt: [], edition: 0 };
    servers.set(url, { name: path.slice(1), ...behaviour, ...state });
  }
  return servers.get(url);
}

/** Sends a result that is already JSON, in one or more pieces. */
function reply(server, response, id, ...pieces) {
  const sse = server.reply === 'sse';
  const start = `${sse ? 'event: message\ndata: ' : ''}{"jsonrpc":"2.0","id":${JSON.stringify(id)}`;
  response.writeHead(200, { 'content-type': sse ? 'text/event-stream' : 'application/json' });
  pieces[0] = `${start},"result":${pieces[0]}`;
  const last = pieces.pop();
  for (const piece of pieces) response.write(piece);
  response.end(last + (sse ? '}\n\n' : '}'));
}

function refuse(response, status, id, error) {
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ jsonrpc: '2.0', id, error }));
}

function echo(server, response, id, { message = '', bytes }) {
  if (server.watch && delivered.size === delivered.add(message).size) duplicates++;
  const type = server.era === 'modern' ? '"resultType":"complete",' : '';
  const start = `{${type}"content":[{"type":"text","text":${JSON.stringify(message).slice(0, -1)}`;
  if (!bytes) return reply(server, response, id, `${start}"}]}`);
  if (!paddings.has(bytes)) {
    paddings.set(bytes, Buffer.from(JSON.stringify(padding(bytes)).slice(1, -1)));
  }
  reply(server, response, id, start, paddings.get(bytes), '"}]}');
}

function answer(server, { headers }, response, { id, method, params = {} }) {
  const modern = server.era === 'modern';
  if (modern && headers['mcp-protocol-version'] !== MODERN) {
    const data = { supported: [MODERN], requested: params.protocolVersion };
    return refuse(response, 400, id, { code: -32022, message: 'Unsupported version', data });
  }
  if (method === 'initialize') {
    server.sessions.add(String(++lastSession));
    response.setHeader('mcp-session-id', String(lastSession));
  } else if (!modern && !server.sessions.has(headers['mcp-session-id'])) {
    const status = headers['mcp-session-id'] ? 404 : 400;
    return refuse(response, status, id, { code: -32000, message: 'No such session' });
  }
  if (id === undefined) return response.writeHead(202).end();
  if (method === 'tools/call') return echo(server, response, id, params.arguments);

  const result = (modern ? MODERN_METHODS : LEGACY_METHODS)[method]?.(server, params);
  if (!result) return refuse(response, 200, id, { code: -32601, message: 'Method not found' });
  const hints = modern && { resultType: 'complete', ttlMs: 300_000, cacheScope: 'private' };
  reply(server, response, id, JSON.stringify({ ...result, ...hints }));
}

function serve(request, response) {
  requests++;
  const server = serverAt(request.url);
  if (server.hang) return;
  if (server.webhook) return request.resume().on('end', () => response.writeHead(204).end());
  if (request.method !== 'POST') return response.writeHead(405).end();
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () => answer(server, request, response, JSON.parse(Buffer.concat(chunks))));
}

/** Listens on several ports, each of them another origin to a client. */
export async function listen(count) {
  while (listeners.length < count) {
    const listener = createServer({ keepAliveTimeout: 120_000 }, serve);
    await once(listener.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
    listeners.push(listener);
  }
  return listeners.map((listener) => listener.address().port);
}

/** Listens with TLS behind a relay that delays every packet, and returns the origin. */
export async function listenFar(options) {
  return (await listenFarAway(serve, options)).origin;
}

/** Acts as a new release of the servers on one port: no sessions, no sockets, other tools. */
export function redeploy(url) {
  const { port, pathname, search } = new URL(url);
  const server = serverAt(pathname + search);
  server.sessions.clear();
  server.edition++;
  listeners.find((listener) => listener.address().port === Number(port)).closeAllConnections();
}

/** For the servers with `watch`. */
export const deliveries = () => ({ distinct: delivered.size, duplicates });

/** When each server that answers was asked for its tools. */
export const listings = () =>
  [...servers.values()].filter(({ hang }) => !hang).map(({ listedAt }) => listedAt);

export const requestCount = () => requests;
