import { randomUUID } from 'node:crypto';
import type { INestApplication, ModuleMetadata } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import supertest from 'supertest';
import { expect, onTestFinished } from 'vitest';
import { type McpCaller, McpModule, type McpOptions, type McpRole } from '../../src';
import { Database } from '../../src/core/database/database';
import { ScriptedMcpServer, callerHeaders, testOptions } from '../../src/testing';
import { createDatabase } from './database';

export const PLATFORMS = ['express', 'fastify'] as const;

export interface Host extends Pick<ModuleMetadata, 'imports' | 'providers' | 'controllers'> {
  platform?: (typeof PLATFORMS)[number];
  /** Default any that is free. */
  port?: number;
  /** Runs before the app starts, where a host calls `setGlobalPrefix()` and the like. */
  configure?: (app: INestApplication) => void;
}

export type TestApp = Awaited<ReturnType<typeof startApp>>;
export type TestTenant = ReturnType<TestApp['tenant']>;

/** The module in a host that listens on loopback, on a database of its own unless given one. */
export async function startApp(options: McpOptions = {}, host: Host = {}) {
  const { platform, port = 0, configure, imports = [], ...metadata } = host;
  const database = options.database ? undefined : await createDatabase();
  const logs: string[] = [];
  const keep = (...parts: unknown[]) => void logs.push(parts.map(String).join(' '));
  let nest: INestApplication;
  try {
    const mcp = McpModule.forRoot(testOptions({ database: database?.options, ...options }));
    const module = await Test.createTestingModule({
      ...metadata,
      imports: [...imports, mcp],
    }).compile();
    const appOptions = { forceCloseConnections: true };
    nest =
      platform === 'fastify'
        ? module.createNestApplication(new FastifyAdapter(appOptions))
        : module.createNestApplication(appOptions);
    nest.useLogger({ log: keep, warn: keep, error: keep, debug: keep, verbose: keep });
    configure?.(nest);
    await nest.listen(port, '127.0.0.1');
  } catch (error) {
    await database?.drop();
    throw error;
  }
  const url = await nest.getUrl();
  const sql = (text: string, parameters?: unknown[]) =>
    nest.get(Database).query<any>(text, parameters);

  /** supertest on the REST API as this caller: `api(caller).get('/tools')`. */
  const api = (caller?: Partial<McpCaller>) =>
    supertest.agent(`${url}/mcp/api`).set(caller ? callerHeaders(caller) : {});

  return {
    nest,
    url,
    logs,
    api,
    sql,
    get: nest.get.bind(nest),

    /** Every row of every table, as text. */
    async dump() {
      const tables = await sql(`SELECT relname AS tablename FROM pg_class
        WHERE relnamespace = 'mcp'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition`);
      const rows = tables.map(({ tablename }) => sql(`SELECT t::text FROM mcp.${tablename} t`));
      return JSON.stringify(await Promise.all(rows));
    },

    /** A tenant, by default a fresh one, so that tests can share an app. */
    tenant(tenantId = `t${randomUUID().slice(0, 8)}`) {
      const caller = (role: McpRole = 'admin', userId: string = role) => ({
        tenantId,
        userId,
        role,
      });
      const as = (role: McpRole, userId?: string) => api(caller(role, userId));
      const admin = as('admin');
      const status = async (name: string) => (await admin.get(`/mcp-servers/${name}`)).body.status;
      return {
        id: tenantId,
        caller,
        as,
        admin,
        status,
        toolNames: async (): Promise<string[]> =>
          (await admin.get('/tools').expect(200)).body.map((tool: any) => tool.name),
        /** Calls a tool over REST as an agent. */
        call: (tool: string, args: object = {}) =>
          as('agent').post(`/tools/${tool}/call`).send({ arguments: args }),
        /** Saves a server, by default without approval, and returns its first status. */
        async register(name: string, server: { url: string }, fields: object = {}) {
          const definition = { endpoint: server.url, requiresApproval: false, ...fields };
          const saved = await admin.put(`/mcp-servers/${name}`).send(definition);
          expect(saved.status, saved.text).toBe(200);
          await expect.poll(async () => (await status(name)).state).not.toBe('pending');
          return status(name);
        },
      };
    },

    async close(this: void) {
      await nest.close();
      await database?.drop();
    },
  };
}

/** A scripted MCP server that stops when the test ends. */
export async function startServer(script?: Parameters<typeof ScriptedMcpServer.start>[0]) {
  const server = await ScriptedMcpServer.start(script);
  onTestFinished(() => server.stop());
  return server;
}
