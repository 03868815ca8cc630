import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import {
  CallToolRequestSchema,
  EmptyResultSchema,
  ListToolsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';
import { gate } from './remote';

const QUESTION = { message: 'Name?', requestedSchema: { type: 'object', properties: {} } };

/**
 * A server on the official SDK that keeps a page in each session, as @playwright/mcp does. It allows
 * one GET stream a session, and sends its questions, progress and pings on that. It stops when the
 * test ends.
 */
export async function startBrowserServer() {
  const sessions = new Map();
  const requests = [];
  const held = gate();

  async function openSession() {
    const server = new Server({ name: 'browser', version: '1' }, { capabilities: { tools: {} } });
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, { server, transport }),
      onsessionclosed: (id) => void sessions.delete(id),
    });
    let page = 'about:blank';
    const tools = {
      open: ({ url }) => (page = url),
      page: () => page,
      session: () => transport.sessionId,
      hold: () => held.opened,
      ask: async () => (await server.elicitInput(QUESTION)).action,
      async report(_, { progressToken }) {
        const params = { progressToken, progress: 1 };
        await server.notification({ method: 'notifications/progress', params });
        return held.opened;
      },
    };
    server.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: 'object' } })),
    }));
    server.setRequestHandler(CallToolRequestSchema, async ({ params }) => ({
      content: [{ type: 'text', text: await tools[params.name](params.arguments, params._meta) }],
    }));
    await server.connect(transport);
    return transport;
  }

  async function serve(request, response) {
    const { method, headers } = request;
    const message = method === 'POST' ? await json(request) : undefined;
    const session = headers['mcp-session-id'];
    requests.push({ method, headers, message, session, response });
    const cookie = message?.params?.arguments?.setCookie;
    if (cookie) response.setHeader('set-cookie', cookie);
    if (message?.method === 'initialize') response.setHeader('set-cookie', 'LB=node-seven');
    const transport = session ? sessions.get(session)?.transport : await openSession();
    if (transport) await transport.handleRequest(request, response, message);
    else response.writeHead(404).end('Session not found');
  }

  const http = createServer((request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    held.open('done');
    http.close().closeAllConnections();
  });

  return {
    url: `http://127.0.0.1:${http.address().port}/mcp`,
    sessions,
    /** The requests of a JSON-RPC or HTTP method. */
    received: (name) => requests.filter((it) => (it.message?.method ?? it.method) === name),
    /** Lets the tools `hold` and `report` return. */
    release: () => held.open('done'),
    /** Rejects if nobody answers. */
    ping: (id) =>
      sessions.get(id).server.request({ method: 'ping' }, EmptyResultSchema, { timeout: 500 }),
  };
}
