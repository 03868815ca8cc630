// Sends calls over HTTP at as little cost as it can, since it shares the cores with what it measures.
import assert from 'node:assert/strict';
import { Pool } from 'undici';
import { echoOnce, textOf } from '../harness/echo.mjs';
import { throughput } from '../harness/measure.mjs';

const LEGACY = '2025-11-25';
const MODERN = '2026-07-28';
const CLIENT_INFO = { name: 'load-generator', version: '1.0.0' };

let lastId = 0;

function post(pool, path, headers, message) {
  return new Promise((resolve, reject) => {
    const chunks = [];
    const answer = {};
    pool.dispatch(
      { method: 'POST', path, headers, body: JSON.stringify(message) },
      {
        onRequestStart() {},
        onResponseStart: (_, status, headers) => Object.assign(answer, { status, headers }),
        onResponseData: (_, chunk) => chunks.push(chunk),
        onResponseEnd: () => resolve({ ...answer, text: Buffer.concat(chunks).toString() }),
        onResponseError: (_, error) => reject(error),
      },
    );
  });
}

/** The body, or the last event of a stream. */
function resultOf({ status, text }) {
  assert.equal(status, 200, text);
  const { result } = JSON.parse(text[0] === '{' ? text : text.slice(text.lastIndexOf('data:') + 5));
  assert.ok(result, text);
  return result;
}

const request = (method, params) => ({ jsonrpc: '2.0', id: ++lastId, method, params });

/** Each takes `send(message)` and the headers that it uses, and returns `call(arguments)`. */
const PROTOCOLS = {
  rest: (send) => (args) => send({ arguments: args }),

  async legacy(send, headers, name) {
    const hello = { protocolVersion: LEGACY, capabilities: {}, clientInfo: CLIENT_INFO };
    const session = (await send(request('initialize', hello))).headers['mcp-session-id'];
    Object.assign(headers, { 'mcp-protocol-version': LEGACY, 'mcp-session-id': session });
    await send({ jsonrpc: '2.0', method: 'notifications/initialized' });
    return (args) => send(request('tools/call', { name, arguments: args }));
  },

  modern(send, headers, name) {
    Object.assign(headers, {
      'mcp-protocol-version': MODERN,
      'mcp-method': 'tools/call',
      'mcp-name': name,
    });
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': MODERN,
      'io.modelcontextprotocol/clientInfo': CLIENT_INFO,
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    return (args) => send(request('tools/call', { name, arguments: args, _meta }));
  },
};

export async function run({ url, protocol, tool, ...target }, load) {
  const { origin, pathname, search } = new URL(url);
  const pool = new Pool(origin, { connections: load.inFlight });
  const headers = {
    'content-type': 'application/json',
    accept: protocol === 'rest' ? 'application/json' : 'application/json, text/event-stream',
    ...target.headers,
  };
  const send = (message) => post(pool, pathname + search, headers, message);
  const call = await PROTOCOLS[protocol](send, headers, tool);
  const echo = async (args) => textOf(resultOf(await call(args)));
  const figures = await throughput(load, () => echoOnce(echo));
  await pool.close();
  return figures;
}
