import { once } from 'node:events';
import { createServer } from 'node:net';
import { Global, Inject, Injectable, Module, Optional, forwardRef } from '@nestjs/common';
import { ConfigService } from '@nestjs/config';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import supertest from 'supertest';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { MCP_OPTIONS, McpModule, McpToolsService, SecretStore } from '../../src';
import { Settings } from '../../src/core/options/settings';
import { SecretStoreModule } from '../../src/registry/credentials/store/secret-store.module';
import { testCaller } from '../../src/testing';
import { PLATFORMS } from '../support/app';
import { createDatabase } from '../support/database';
import { newEncryptionKey } from '../support/secret-store';

/** Stands where the host's real database would be, and counts who connects. */
let real;
beforeEach(async () => {
  const server = createServer((socket) => {
    real.connections++;
    socket.destroy();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  real = { connections: 0, url: `postgres://app@127.0.0.1:${server.address().port}/app` };
  return () => void server.close();
});
afterEach(() => vi.unstubAllEnvs());

const signedIn = { canActivate: (context) => !!context.switchToHttp().getRequest().headers.user };
const hostOptions = {
  guards: [signedIn],
  resolveCaller: ({ headers }) => ({ tenantId: 'acme', userId: headers.user, role: 'admin' }),
  tools: [{ name: 'ping', handler: () => 'pong' }],
};

function compile(imports, overrides) {
  @Module({ imports })
  class AppModule {}
  return Test.createTestingModule({ imports: [AppModule] })
    .overrideProvider(MCP_OPTIONS)
    .useValue(overrides)
    .compile();
}

async function start(imports, overrides, platform = 'express') {
  const database = overrides.database ? undefined : await createDatabase();
  onTestFinished(() => database?.drop());
  const module = await compile(imports, { database: database?.options, ...overrides });
  const app =
    platform === 'fastify'
      ? module.createNestApplication(new FastifyAdapter())
      : module.createNestApplication();
  onTestFinished(() => app.close());
  await app.listen(0, '127.0.0.1');
  return app;
}

const WAYS = {
  forRoot: () => McpModule.forRoot({ ...hostOptions, database: { url: real.url } }),
  forRootAsync: () =>
    McpModule.forRootAsync({
      guards: hostOptions.guards,
      inject: [ConfigService],
      useFactory: async (config) => ({
        ...hostOptions,
        guards: undefined,
        database: { url: config.getOrThrow('Tracon__Mcp__Database__Url') },
      }),
    }),
  configuration: () => McpModule.forRoot(hostOptions),
};

describe.each(Object.entries(WAYS))('a database from %s', (_, mcp) => {
  beforeEach(() => void vi.stubEnv('Tracon__Mcp__Database__Url', real.url));

  it('is contacted if the override leaves it', async () => {
    await expect(compile([mcp()], {})).rejects.toThrow(/PostgreSQL|database/);
    expect(real.connections).toBeGreaterThan(0);
  });

  it.each(PLATFORMS)('is replaced, and the other options stay, on %s', async (platform) => {
    const app = await start([mcp()], {}, platform);
    const api = supertest.agent(`${await app.getUrl()}/mcp/api`);

    await api.get('/me').expect(403);
    const me = await api.get('/me').set('user', 'u1').expect(200);
    expect(me.body).toMatchObject({ tenantId: 'acme', userId: 'u1' });
    await api.post('/tools/ping/call').set('user', 'u1').send({ arguments: {} }).expect(200);
    expect(real.connections).toBe(0);
  });

  it('is not the fallback for an override that is undefined', async () => {
    await expect(compile([mcp()], { database: undefined })).rejects.toThrow('database must be');
    expect(real.connections).toBe(0);
  });
});

it('migrates a database in memory though the host only verifies, and can unset an option', async () => {
  vi.stubEnv('Tracon__Mcp__Database__Url', real.url);
  vi.stubEnv('Tracon__Mcp__SecretStore__Folder', '/real/keys');
  const mcp = McpModule.forRoot({ ...hostOptions, migrations: 'verify' });
  const app = await start([mcp], { database: { embedded: ':memory:' }, secretStore: undefined });

  expect(await app.get(McpToolsService).list(testCaller())).toHaveLength(1);
  expect(app.get(Settings).secretStore).toBeUndefined();
  expect(real.connections).toBe(0);
});

describe('an extension that is a class', () => {
  let events;
  beforeEach(() => void (events = []));

  @Global()
  @Module({ providers: [{ provide: 'verdict', useValue: 'deny' }], exports: ['verdict'] })
  class Verdicts {}

  @Injectable()
  class Policy {
    @Inject('verdict') verdict;
    constructor(@Optional() @Inject('absent') absent, config: ConfigService) {
      events.push(['made', absent, config instanceof ConfigService]);
    }
    onModuleInit() {
      events.push('started');
    }
    decide() {
      return this.verdict;
    }
  }

  @Injectable()
  class CircularPolicy {
    constructor(@Inject(forwardRef(() => McpToolsService)) readonly tools) {}
    decide() {
      return this.tools instanceof McpToolsService ? 'deny' : 'allow';
    }
  }

  class Allowing {
    verdict = 'allow';
    decide() {
      return this.verdict;
    }
  }

  const host = (options) => [Verdicts, McpModule.forRoot({ ...hostOptions, ...options })];
  const ping = (app) => app.get(McpToolsService).call(testCaller(), 'ping');

  it('stays, with all that it injects', async () => {
    const app = await start(host({ approvalPolicy: Policy }), {});
    await expect(ping(app)).rejects.toMatchObject({ code: 'call_denied' });
    expect(events).toEqual([['made', undefined, true], 'started']);
  });

  it('may inject a service of ours through forwardRef', async () => {
    const app = await start(host({ approvalPolicy: CircularPolicy }), {});
    await expect(ping(app)).rejects.toMatchObject({ code: 'call_denied' });
  });

  it.each([Policy, CircularPolicy])('is replaced by an object, and never made', async (type) => {
    const app = await start(host({ approvalPolicy: type }), { approvalPolicy: new Allowing() });
    expect(await ping(app)).toMatchObject({ status: 'completed' });
    expect(events).toEqual([]);
  });

  it('is replaced by a store of ours', async () => {
    const overrides = { secretStore: 'database', encryptionKeys: [newEncryptionKey()] };
    const app = await start([...host({ secretStore: Policy }), SecretStoreModule], overrides);
    await app.get(SecretStore).save('key', 'value', 'acme');
    expect(await app.get(SecretStore).resolve('key', 'acme')).toBe('value');
    expect(events).toEqual([]);
  });

  it.each([
    [{ approvalPolicy: Allowing }, 'in MCP_OPTIONS, give approvalPolicy as an object'],
    [{ approvalPolicy: undefined }, 'in MCP_OPTIONS, give approvalPolicy as an object'],
    [{ http: false }, 'MCP_OPTIONS cannot change http'],
    [{ databse: {} }, 'databse is not a known option'],
    [':memory:', 'MCP_OPTIONS must be an object'],
  ])('refuses the override %o', async (overrides, message) => {
    const imports = host({ approvalPolicy: Policy, database: { url: real.url } });
    await expect(compile(imports, overrides)).rejects.toThrow(message);
    expect(real.connections).toBe(0);
  });
});
