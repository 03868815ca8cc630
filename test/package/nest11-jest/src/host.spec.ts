import {
  Client as ModernClient,
  StreamableHTTPClientTransport as ModernTransport,
} from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Global, type INestApplication, Injectable, Module } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { TypeOrmModule } from '@nestjs/typeorm';
import {
  McpCatalogError,
  McpDiscoveryService,
  McpModule,
  McpServersService,
  McpToolsService,
} from 'nestjs-mcp-catalog';
import {
  ScriptedMcpServer,
  callerHeaders,
  testCaller,
  testOptions,
} from 'nestjs-mcp-catalog/testing';
import supertest from 'supertest';
import { DataSource } from 'typeorm';
import { doMainJob } from '../main-job.cjs';

const INFO = { name: 'host', version: '1.0.0' };

let app: INestApplication;
let url: string;
beforeAll(async () => {
  const own = TypeOrmModule.forRoot({ type: 'postgres', url: process.env.TEST_DATABASE_URL });
  const module = await Test.createTestingModule({
    imports: [own, McpModule.forRoot(testOptions())],
  }).compile();
  app = module.createNestApplication();
  await app.listen(0, '127.0.0.1');
  url = await app.getUrl();
});
afterAll(() => app.close());

it('does the main job', () => doMainJob(supertest.agent(`${url}/mcp/api`).set(callerHeaders())));

it('keeps its own data source', () => {
  expect(app.get(DataSource).options).toMatchObject({ url: process.env.TEST_DATABASE_URL });
});

it('throws errors that the host can tell apart', async () => {
  const missing = app.get(McpServersService).get(testCaller(), 'missing');
  await expect(missing).rejects.toBeInstanceOf(McpCatalogError);
});

it('serves a 2026-07-28 server to gateway clients of both eras', async () => {
  const server = await ScriptedMcpServer.start({ era: 'modern' });
  await app
    .get(McpServersService)
    .save(testCaller(), 'new', { endpoint: server.url, requiresApproval: false });
  await app.get(McpDiscoveryService).refresh(testCaller());

  const gateway = new URL('/mcp/gateway', url);
  const options = { requestInit: { headers: callerHeaders({ role: 'agent' }) } };
  const legacy = new Client(INFO);
  const modern = new ModernClient(INFO, { versionNegotiation: { mode: { pin: '2026-07-28' } } });
  try {
    await legacy.connect(new StreamableHTTPClientTransport(gateway, options));
    await modern.connect(new ModernTransport(gateway, options));
    for (const client of [legacy, modern]) {
      const result = await client.callTool({ name: 'new_echo', arguments: { message: 'hello' } });
      expect(result.content).toEqual([{ type: 'text', text: 'hello' }]);
    }
  } finally {
    await Promise.all([legacy.close(), modern.close()]);
    await server.stop();
  }
});

it("lets a late module's shutdown hook call a tool", async () => {
  const statuses: string[] = [];
  @Injectable()
  class Farewell {
    constructor(private readonly tools: McpToolsService) {}
    async beforeApplicationShutdown() {
      statuses.push((await this.tools.call(testCaller(), 'bye')).status);
    }
  }
  @Global()
  @Module({ providers: [Farewell] })
  class Late {}

  const options = testOptions({ http: false, tools: [{ name: 'bye', handler: () => 'bye' }] });
  const module = await Test.createTestingModule({
    imports: [McpModule.forRoot(options), Late],
  }).compile();
  await (await module.init()).close();
  expect(statuses).toEqual(['completed']);
});
