import { request as httpRequest } from 'node:http';
import { text } from 'node:stream/consumers';
import { Controller, Get, Inject, Injectable, Module, Scope } from '@nestjs/common';
import { NestFactory, REQUEST } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { TypeOrmModule } from '@nestjs/typeorm';
import express from 'express';
import supertest from 'supertest';
import { DataSource } from 'typeorm';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { McpModule } from '../../src';
import { callerHeaders, testOptions } from '../../src/testing';
import { PLATFORMS, type TestApp, startApp } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';

const tools = [{ name: 'mirror', handler: (args) => args }];
const sent = { arguments: { a: 1 } };

@Injectable({ scope: Scope.REQUEST })
class Visitor {
  constructor(@Inject(REQUEST) readonly request) {}
}

@Injectable()
class ScopedGuard {
  constructor(private readonly visitor: Visitor) {}
  canActivate = () => this.visitor.request.headers.visitor !== 'banned';
}

@Module({ providers: [Visitor, ScopedGuard] })
class ScopedModule {}

/** No module provides it, and it works only after its hook, like ThrottlerGuard. */
@Injectable()
class BasicGuard {
  private refused?: string[];

  onModuleInit() {
    this.refused = ['stranger'];
  }

  canActivate(context) {
    const http = context.switchToHttp();
    if (!this.refused.includes(http.getRequest().headers.visitor)) return true;
    http.getResponse().header('www-authenticate', 'Basic');
    throw Object.assign(new Error('Who are you?'), { statusCode: 401 });
  }
}

@Controller('mcp/api')
class NeighbourController {
  @Get('of-the-host') get() {
    return { isHosts: true };
  }
}

describe.each(PLATFORMS)('excluded from the global prefix, on %s', (platform) => {
  let app: TestApp;
  beforeAll(async () => {
    app = await startApp(
      { tools, guards: [ScopedGuard, BasicGuard] },
      {
        platform,
        imports: [ScopedModule],
        controllers: [NeighbourController],
        configure: (host) => host.setGlobalPrefix('shop', { exclude: ['mcp/{*path}'] }),
      },
    );
  });
  afterAll(() => app.close());

  it('reads its own bodies, and knows where it is', async () => {
    const { admin, call } = app.tenant();
    const args = { a: 'x'.repeat(1.5e6) };
    expect((await call('mirror', args).expect(200)).body.result.structuredContent).toEqual(args);
    expect((await admin.get('/openapi.json')).body.servers).toEqual([{ url: '/mcp/api' }]);
  });

  it('gives a call its chunked arguments however its path is spelled', async () => {
    const spellings = {
      express: ['/MCP/API/tools/mirror/call/'],
      fastify: ['/mcp/%61pi/tools/mirror/call'],
    };
    for (const path of [`${app.url}/mcp/api/tools/mirror/call`, ...spellings[platform]]) {
      const answer = await new Promise<string>((resolve) => {
        const options = { method: 'POST', path, headers: callerHeaders() };
        const request = httpRequest(app.url, options, (response) => resolve(text(response)));
        request.write(JSON.stringify(sent));
        request.end();
      });
      expect(JSON.parse(answer).result.structuredContent).toEqual(sent.arguments);
    }
  });

  it('makes a request-scoped guard for each request', async () => {
    const visitors = ['welcome', 'banned', 'welcome', 'banned'];
    const answers = await Promise.all(
      visitors.map((visitor) => app.tenant().admin.get('/me').set({ visitor })),
    );
    expect(answers.map(({ status }) => status)).toEqual([200, 403, 200, 403]);
  });

  it("keeps the status and the challenge of a guard's refusal", async () => {
    const refused = await app.tenant().admin.get('/me').set({ visitor: 'stranger' }).expect(401);
    expect(refused.headers['www-authenticate']).toBe('Basic');
    expect(refused.body).toMatchObject({ code: 'unauthenticated', detail: 'Who are you?' });
  });

  it("answers a missing route as a problem, and leaves the host's routes to the host", async () => {
    const { admin } = app.tenant();
    for (const request of [admin.get('/nope'), admin.post('/tools').type('json').send('{')]) {
      const { body, type } = await request.expect(404);
      expect([type, body.code]).toEqual(['application/problem+json', 'not_found']);
    }
    const broken = await admin.get('/mcp-servers/%zz').expect(400);
    // Fastify's router answers this before any hook.
    expect(broken.body.code).toBe(platform === 'express' ? 'invalid_request' : 'FST_ERR_BAD_URL');
    await admin.get('/of-the-host').expect(200, { isHosts: true });
    expect((await supertest(app.url).get('/shop/nope').expect(404)).type).toBe('application/json');
  });
});

it('takes the body from a parser that ran before the module, and never an empty one', async () => {
  const database = await createDatabase();
  const mcp = McpModule.forRoot(testOptions({ database: database.options, tools }));
  const platform = express().use(express.json(), express.text(), (request, _, next) => {
    if (request.is('application/x-swallowed')) request.resume().once('end', next);
    else next();
  });
  const root = { module: class Root {}, imports: [mcp] };
  const app = await NestFactory.create(root, new ExpressAdapter(platform), { logger: false });
  onTestFinished(() => app.close().then(database.drop));
  const api = supertest(await app.listen(0, '127.0.0.1'));
  const call = (type, body = JSON.stringify(sent)) =>
    api.post('/mcp/api/tools/mirror/call').set(callerHeaders()).type(type).send(body);

  for (const type of ['json', 'text', 'form']) {
    expect((await call(type)).body.result.structuredContent).toEqual(sent.arguments);
  }
  await call('application/x-swallowed').expect(400);
  await call('json', '['.repeat(4e4) + ']'.repeat(4e4)).expect(400);
});

it.each(['secretResolver', 'approvalPolicy'])('refuses a request-scoped %s', async (option) => {
  const database = await createDatabase();
  const mcp = McpModule.forRoot(testOptions({ database: database.options, [option]: Visitor }));
  const root = { module: class Root {}, imports: [mcp] };
  const app = await NestFactory.create(root, { logger: false });
  onTestFinished(() => app.close().then(database.drop));
  await expect(app.init()).rejects.toThrow(`${option} must not be request-scoped`);
});

it.skipIf(!POSTGRES_URL)("shares a database with the host's own TypeORM", async () => {
  const database = await createDatabase();
  const own = { type: 'postgres', ...database.options, autoLoadEntities: true, synchronize: true };
  const imports = [TypeOrmModule.forRoot(own)];
  const app = await startApp({ database: database.options, tools }, { imports });
  onTestFinished(() => app.close().then(database.drop));
  await app.tenant().call('mirror').expect(200);
  expect(app.get(DataSource).options).toMatchObject({ synchronize: true });
  expect(app.get(DataSource).entityMetadatas).toEqual([]);
});
