import type { RequestListener } from 'node:http';
import { McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { McpConnectorDefinition } from '../../core/options/connector';
import { SAMPLE_KEY } from './demo-commands';
import { handlerFor, reply } from './sample-server';

const KEY_HEADER = 'X-Api-Key';
const ORDERS = [
  { id: 1001, item: 'Desk lamp', state: 'delivered' },
  { id: 1002, item: 'Notebook', state: 'shipped' },
  { id: 1003, item: 'Kettle', state: 'packed' },
];
const annotations = { readOnlyHint: true };

interface Sample {
  connector: Omit<McpConnectorDefinition, 'endpoint'>;
  addTools(this: void, server: McpServer): void;
}

const SAMPLES: Sample[] = [
  {
    connector: { name: 'sample-clock', title: 'Clock', description: 'Tells the time.' },
    addTools(server) {
      server.registerTool('now', { description: 'Tells the time in UTC.', annotations }, () =>
        reply(new Date().toISOString()),
      );
    },
  },
  {
    connector: { name: 'sample-words', title: 'Words', description: 'Counts the words in a text.' },
    addTools(server) {
      const inputSchema = z.object({ text: z.string() });
      server.registerTool(
        'count',
        { description: 'Counts the words in a text.', inputSchema, annotations },
        ({ text }) => reply(String(text.match(/\S+/g)?.length ?? 0)),
      );
    },
  },
  {
    connector: {
      name: 'sample-shop',
      title: 'Shop',
      description: `Lists made-up orders. Its key is ${SAMPLE_KEY}.`,
      tenantHeaders: [KEY_HEADER],
    },
    addTools(server) {
      server.registerTool('orders', { description: 'Lists the orders.', annotations }, () =>
        reply(JSON.stringify(ORDERS)),
      );
    },
  },
];

/** The demo's gallery. Without a secret store, it lacks the connector that needs a key. */
export function sampleConnectors(host: string, hasStore: boolean): McpConnectorDefinition[] {
  return SAMPLES.map(({ connector }) => connector)
    .filter(({ tenantHeaders }) => hasStore || !tenantHeaders)
    .map((connector) => ({ ...connector, endpoint: `http://${host}/${connector.name}` }));
}

/** The server behind each connector, by its path. */
export function sampleConnectorServers(): Map<string, RequestListener> {
  return new Map(
    SAMPLES.map(({ connector: { name, tenantHeaders }, addTools }) => {
      const handle = handlerFor(() => {
        const server = new McpServer({ name, version: '1.0.0' });
        addTools(server);
        return server;
      });
      return [`/${name}`, tenantHeaders ? behindKey(handle) : handle];
    }),
  );
}

function behindKey(handle: RequestListener): RequestListener {
  return (request, response) => {
    if (request.headers[KEY_HEADER.toLowerCase()] === SAMPLE_KEY) handle(request, response);
    else response.writeHead(401).end();
  };
}
