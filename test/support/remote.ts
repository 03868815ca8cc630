import { afterAll, beforeAll, expect } from 'vitest';
import { type McpOptions, McpToolsService } from '../../src';
import type { McpCallOptions } from '../../src/calls/call-path/call';
import { TENANT_OWNER } from '../../src/core/common/credential-owner';
import type { JsonObject } from '../../src/core/common/json/json';
import type { Server } from '../../src/registry/servers/server.entity';
import { ConnectionPool } from '../../src/remote/connections/pool/connection-pool';
import type { ScriptedMcpServer } from '../../src/testing';
import type { Script } from '../../src/testing/script';
import type { ScriptedExchange } from '../../src/testing/scripted-exchange';
import { type TestApp, startApp, startServer } from './app';

type Fields = JsonObject | ((tenantId: string) => JsonObject);

/** Each way in which a server can speak. */
export const DIALECTS: [name: string, script: Script][] = [
  ['Streamable HTTP with JSON replies', {}],
  ['Streamable HTTP with SSE replies', { replyAs: 'sse' }],
  ['legacy SSE', { transport: 'sse' }],
  ['2026-07-28', { era: 'modern' }],
];

/** The requests that a server got, by JSON-RPC method or HTTP method. */
export function received(server: ScriptedMcpServer, method: string) {
  return server.requests.filter(
    (request) => (request.message?.method ?? request.method) === method,
  );
}

/** A promise that a test resolves by hand, to hold a handler open. */
export function gate<Value = string>() {
  let open!: (value: Value) => void;
  return { opened: new Promise<Value>((resolve) => (open = resolve)), open };
}

/** One app for a file of tests, in which each server is registered as `s` by a tenant of its own. */
export function useRemotes(options?: McpOptions) {
  let app: TestApp;
  beforeAll(async () => void (app = await startApp(options)));
  afterAll(() => app?.close());

  async function register<Remote extends { url: string }>(server: Remote, fields?: Fields) {
    const tenant = app.tenant();
    const definition = typeof fields === 'function' ? fields(tenant.id) : fields;
    const status = await tenant.register('s', server, definition);
    const result = async (tool: string, args: JsonObject = {}, hooks?: McpCallOptions) => {
      const answer = await app.get(McpToolsService).call(tenant.caller(), `s_${tool}`, args, hooks);
      if (answer.status !== 'completed') expect.unreachable('The call needs approval.');
      return answer.result;
    };
    return {
      app,
      server,
      tenant,
      status,
      result,
      /** The text of a call's result. */
      call: async (...args: Parameters<typeof result>) =>
        (await result(...args)).content.map((part) => ('text' in part ? part.text : '')).join(''),
      /** Lists the server again, and returns its status. */
      refresh: async () => {
        await tenant.admin.post('/mcp-servers/s/refresh');
        return tenant.status('s');
      },
      connection: async () => {
        const [row] = await app.sql(
          `SELECT id, name, definition, tenant_id AS "tenantId", connection_id AS "connectionId"
           FROM mcp.server_definitions WHERE tenant_id = $1`,
          [tenant.id],
        );
        return app
          .get(ConnectionPool)
          .get({ server: row as Server, owner: TENANT_OWNER, dialect: null });
      },
    };
  }

  return {
    register,
    remote: async (script?: Script, fields?: Fields) => register(await startServer(script), fields),
  };
}

/** A tool's reply to this request, as JSON. */
export const replyTo = ({ message }: ScriptedExchange, text = 'hi') =>
  JSON.stringify({
    jsonrpc: '2.0',
    id: message?.id,
    result: { content: [{ type: 'text', text }] },
  });

/** Takes the next request of a JSON-RPC or HTTP method over. */
export function onNext(
  server: ScriptedMcpServer,
  method: string,
  act: (exchange: ScriptedExchange) => void,
) {
  const undo = server.intercept((exchange) => {
    if ((exchange.message?.method ?? exchange.request.method) !== method) return false;
    undo();
    act(exchange);
    return true;
  });
}
