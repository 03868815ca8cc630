// An MCP server that is as costly as the stated limits allow. Each path offers one kind of abuse.
// Its large answers are made once, so that it takes little of the machine itself.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { range } from '../harness/measure.mjs';

const MIB = 2 ** 20;
const OBJECT = { type: 'object' };
const names = (count) => range(count).map((index) => index.toString(36));
const emptyObjects = (bytes) => `[${'{},'.repeat(Math.floor(bytes / 3))}{}]`;

const LIST = { ...OBJECT, properties: { a: { type: 'array', items: OBJECT } } };
const SCHEMAS = {
  dependent: { ...OBJECT, dependentRequired: { a: names(20_000) } },
  pattern: { ...OBJECT, properties: { a: { pattern: '^((a{1,30}){1,30})+$' } } },
  doubling: {
    ...OBJECT,
    $ref: '#/$defs/0',
    $defs: Object.fromEntries(
      range(40).map((depth) => [
        depth,
        depth === 39 ? {} : { allOf: range(2).map(() => ({ $ref: `#/$defs/${depth + 1}` })) },
      ]),
    ),
  },
};
const plain = (...all) => JSON.stringify(all.map((name) => ({ name, inputSchema: OBJECT })));
let changes = 0;

/** The JSON of each path's tools. */
const TOOLS = {
  schemas: () =>
    JSON.stringify([
      ...Object.entries(SCHEMAS).map(([name, inputSchema]) => ({ name, inputSchema })),
      {
        name: 'output',
        inputSchema: OBJECT,
        outputSchema: { ...OBJECT, dependentRequired: { a: names(5000) } },
      },
    ]),
  results: () => plain('text', 'slow', 'largest_text', 'largest_objects'),
  checked: () => JSON.stringify([{ name: 'objects', inputSchema: OBJECT, outputSchema: LIST }]),
  meta: (path) =>
    `[${range(100)
      .map((n) => `{"name":"t${n}","description":"${path}","_meta":{"a":${emptyObjects(80_000)}}}`)
      .join()}]`,
  flood: () => plain(`tool${changes++}`, ...names(99)),
};

const textResult = (bytes) =>
  Buffer.from(`{"content":[{"type":"text","text":"${'x'.repeat(bytes)}"}]}`);
const objectsResult = (bytes) =>
  Buffer.from(`{"content":[],"structuredContent":{"a":${emptyObjects(bytes)}}}`);
const RESULTS = {
  text: textResult(15 * MIB),
  largest_text: textResult(16 * MIB - 200),
  objects: objectsResult(4 * MIB),
  largest_objects: objectsResult(16 * MIB - 200),
};
const FLOOD = Buffer.from(
  'data: {"jsonrpc":"2.0","method":"notifications/tools/list_changed"}\n\n'.repeat(1000),
);

async function serve(request, response) {
  const [, kind] = request.url.split('/');
  if (request.method === 'GET' && kind === 'flood') return flood(response);
  if (request.method !== 'POST') return response.writeHead(405).end();
  // Arguments are never parsed: they are what is too costly.
  const body = await text(request);
  const field = (name) => new RegExp(`"${name}":("[^"]*"|\\d+)`).exec(body)?.[1];
  const [id, method, tool] = [
    field('id'),
    JSON.parse(field('method')),
    JSON.parse(field('name') ?? '""'),
  ];
  if (id === undefined) return response.writeHead(202).end();
  const answer = (json, member = 'result') => {
    response.writeHead(200, { 'content-type': 'application/json' });
    response.write(`{"jsonrpc":"2.0","id":${id},"${member}":`);
    response.write(json);
    response.end('}');
  };
  if (method === 'initialize') {
    const capabilities = { tools: { listChanged: kind === 'flood' } };
    return answer(JSON.stringify({ protocolVersion: '2025-11-25', capabilities }));
  }
  if (method === 'tools/list') return answer(`{"tools":${TOOLS[kind](request.url)}}`);
  if (method !== 'tools/call') return answer('{"code":-32601,"message":"No such method"}', 'error');
  setTimeout(answer, tool === 'slow' ? 3000 : 0, RESULTS[tool] ?? '{"content":[]}');
}

function flood(response) {
  const pour = () => {
    while (response.write(FLOOD));
  };
  response.writeHead(200, { 'content-type': 'text/event-stream' }).on('drain', pour);
  pour();
}

export async function listen() {
  const server = createServer(
    (request, response) => void serve(request, response).catch(() => response.destroy()),
  );
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
