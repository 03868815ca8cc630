import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import * as modern from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import supertest from 'supertest';
import { expect, onTestFinished } from 'vitest';
import type { McpCaller, McpOptions } from '../../src';
import { callerHeaders } from '../../src/testing';
import { type TestApp, type TestTenant, startApp } from './app';
import { POSTGRES_URL, createDatabase } from './database';

export const ERAS = ['legacy', 'modern'] as const;
export type Era = (typeof ERAS)[number];
/** Each era of client with each era of server. */
export const ERA_PAIRS = ERAS.flatMap((client) => ERAS.map((server) => ({ client, server })));

export const NAME_FORM = {
  message: 'Who are you?',
  requestedSchema: { type: 'object' as const, properties: { name: { type: 'string' as const } } },
};

export const APPS = { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } };

const INFO = { name: 'test', version: '1.0.0' };
const MODERN = '2026-07-28';

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/**
 * An Express and a Fastify replica, behind a balancer that sends each request to the other one.
 * The embedded database has no replicas, so there the balancer has one app behind it.
 */
export async function startCluster(options: McpOptions = {}) {
  const database = await createDatabase();
  const start = (platform: 'express' | 'fastify') =>
    startApp({ database: database.options, ...options }, { platform });
  const app = await start('express');
  const replicas: TestApp[] = POSTGRES_URL ? [app, await start('fastify')] : [app];

  let turn = 0;
  const balancer = createServer((request, response) => {
    const { method, headers } = request;
    const target = replicas[turn++ % replicas.length]!.url + request.url;
    const onward = forward(target, { method, headers, agent: false }, (answer) => {
      response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      answer.pipe(response);
    });
    request.pipe(onward).on('error', () => response.destroy());
    response.on('close', () => onward.destroy());
  }).listen(0, '127.0.0.1');
  await once(balancer, 'listening');

  return {
    app,
    replicas,
    url: `http://127.0.0.1:${(balancer.address() as AddressInfo).port}/mcp/gateway`,
    /** Registers a server, and waits until every replica serves it. */
    async register(tenant: TestTenant, name: string, server: { url: string }, fields?: object) {
      await tenant.register(name, server, fields);
      for (const replica of replicas) {
        await expect.poll(replica.tenant(tenant.id).toolNames).toEqual(await tenant.toolNames());
      }
    },
    async close() {
      balancer.close().closeAllConnections();
      for (const replica of replicas) await replica.close();
      await database.drop();
    },
  };
}

interface ClientOptions {
  onQuestion?: (question: any) => any;
  headers?: Record<string, string>;
  /** Declares the extension for MCP Apps. */
  showsApps?: boolean;
  /** The name that the client gives itself. */
  name?: string;
}

interface CallOptions {
  signal?: AbortSignal;
  onprogress?: (progress: any) => void;
}

/** The official client of an era: 1.32 for the legacy one, 2.6 for 2026-07-28. */
export async function connect(
  era: Era,
  url: string,
  caller: McpCaller,
  { onQuestion, headers, showsApps, name = INFO.name }: ClientOptions = {},
) {
  const info = { ...INFO, name };
  const capabilities = {
    ...(onQuestion && { elicitation: { form: {}, url: {} } }),
    ...(showsApps && { extensions: APPS }),
  };
  const options = { requestInit: { headers: { ...callerHeaders(caller), ...headers } } };
  const heard: { method: string; params?: any }[] = [];
  const answer = ({ params }: any) => onQuestion?.(params);
  let sdk: any;
  if (era === 'legacy') {
    sdk = new Client(info, { capabilities });
    if (onQuestion) sdk.setRequestHandler(ElicitRequestSchema, answer);
    await sdk.connect(new StreamableHTTPClientTransport(new URL(url), options));
  } else {
    sdk = new modern.Client(info, { capabilities, versionNegotiation: { mode: { pin: MODERN } } });
    if (onQuestion) sdk.setRequestHandler('elicitation/create', answer);
    await sdk.connect(new modern.StreamableHTTPClientTransport(new URL(url), options));
  }
  sdk.fallbackNotificationHandler = async (notification: any) => void heard.push(notification);
  onTestFinished(() => sdk.close());
  return {
    sdk,
    heard,
    methodsHeard: () => heard.map(({ method }) => method.replace('notifications/', '')),
    toolNames: async (): Promise<string[]> =>
      (await sdk.listTools()).tools.map((tool: any) => tool.name),
    call: (
      name: string,
      args: object = {},
      options: CallOptions = {},
      _meta?: object,
    ): Promise<any> => {
      const params = { name, arguments: args, _meta };
      return era === 'legacy'
        ? sdk.callTool(params, undefined, options)
        : sdk.callTool(params, options);
    },
  };
}

export const textOf = (result: any): string => result.content[0].text;

/** One POST from before 2026-07-28, with no client library in the way. */
export function postLegacy(url: string, caller: McpCaller | undefined, message: object) {
  return supertest(url)
    .post('')
    .set(caller ? callerHeaders(caller) : {})
    .send({ jsonrpc: '2.0', ...message });
}

export function initialize(url: string, caller?: McpCaller, protocolVersion = '2025-11-25') {
  const params = { protocolVersion, capabilities: {}, clientInfo: INFO };
  return postLegacy(url, caller, { id: 1, method: 'initialize', params });
}

/** One 2026-07-28 request from a client that can show forms. */
export function postModern(url: string, caller: McpCaller, method: string, params: any = {}) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': MODERN,
    'io.modelcontextprotocol/clientCapabilities': { elicitation: {} },
    ...params._meta,
  };
  return postLegacy(url, caller, { id: 1, method, params: { ...params, _meta } }).set({
    'mcp-protocol-version': MODERN,
    'mcp-method': method,
    ...(params.name && { 'mcp-name': params.name }),
  });
}
