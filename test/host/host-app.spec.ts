import {
  Body,
  Controller,
  Injectable,
  Module,
  Post,
  UnauthorizedException,
  UseFilters,
  UseGuards,
  ValidationPipe,
  VersioningType,
} from '@nestjs/common';
import { ConfigModule, ConfigService } from '@nestjs/config';
import { NestFactory } from '@nestjs/core';
import { Interval, ScheduleModule, SchedulerRegistry } from '@nestjs/schedule';
import { IsString } from 'class-validator';
import { map } from 'rxjs';
import supertest from 'supertest';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import {
  Caller,
  ConfigurationPrefixPipe,
  HeaderRulesPipe,
  McpDiscoveryService,
  McpModule,
  McpProblemFilter,
  McpServerRepository,
  McpServersService,
  McpTool,
  McpToolsService,
  TenantGuard,
} from '../../src';
import { callerHeaders, testCaller, testOptions } from '../../src/testing';
import { PLATFORMS, type TestApp, startApp, startServer } from '../support/app';
import { createDatabase } from '../support/database';

class NoteDto {
  @IsString() text: string;
}

@Controller('notes')
class NotesController {
  @Post() create(@Body() note: NoteDto) {
    return { length: note.text.length };
  }
}

@Injectable()
class Orders {
  private readonly status = 'shipped';

  @Interval('host-job', 60_000) job() {}

  @McpTool({ description: 'Finds an order.' })
  find_order({ id }, { caller }) {
    return `${caller.userId}: ${id} is ${this.status}`;
  }
}

@Injectable()
class Sessions {
  userOf = (token) => (token === 'good' ? { id: 7, org: 'acme' } : undefined);
}

@Injectable()
class SessionGuard {
  constructor(private readonly sessions: Sessions) {}

  canActivate(context) {
    const request = context.switchToHttp().getRequest();
    if (request.headers.session === 'banned') return false;
    request.user = this.sessions.userOf(request.headers.session);
    if (request.user) return true;
    throw new UnauthorizedException('Your session has ended.');
  }
}

@Module({ providers: [Sessions, SessionGuard] })
class AuthModule {}

describe.each(PLATFORMS)('in an opinionated host on %s', (platform) => {
  let app: TestApp;
  const send = (method, path) => supertest(app.url)[method](`/shop${path}`).set('session', 'good');
  const api = (method, path) => send(method, `/tools/mcp/api${path}`);

  beforeAll(async () => {
    const options = {
      routePrefix: '/tools/mcp/',
      guards: [SessionGuard],
      resolveCaller: ({ user }) => ({ tenantId: user.org, userId: user.id, role: 'admin' }),
    };
    app = await startApp(options, {
      platform,
      imports: [ScheduleModule.forRoot(), AuthModule],
      providers: [Orders],
      controllers: [NotesController],
      configure(host) {
        host.setGlobalPrefix('shop');
        host.enableVersioning({ type: VersioningType.URI, defaultVersion: '1' });
        host.enableCors();
        host.useGlobalPipes(
          new ValidationPipe({ whitelist: true, forbidNonWhitelisted: true, transform: true }),
        );
        host.useGlobalInterceptors({
          intercept: (_, next) => next.handle().pipe(map((data) => ({ data }))),
        });
      },
    });
  });
  afterAll(() => app.close());

  it("runs the host's guards first, with their own dependencies", async () => {
    await api('get', '/me').expect(200, { tenantId: 'acme', userId: '7', role: 'admin' });
    const refused = await api('get', '/me').set('session', 'old').expect(401);
    expect(refused.body).toMatchObject({
      code: 'unauthenticated',
      detail: 'Your session has ended.',
    });
    await api('get', '/me').set('session', 'banned').expect(403);
  });

  it("keeps our contract under the host's pipes, interceptors and parser limits", async () => {
    const server = await startServer();
    await api('put', '/mcp-servers/s')
      .send({ endpoint: server.url, requiresApproval: false })
      .expect(200);
    await api('post', '/mcp-servers/s/refresh').expect(200, { toolCount: 1 });
    const message = 'x'.repeat(2e6);
    const called = await api('post', '/tools/s_echo/call').send({ arguments: { message } });
    expect(called.body.result.content[0].text).toHaveLength(message.length);
    expect(called.headers['access-control-allow-origin']).toBe('*');
    expect((await api('put', '/mcp-servers/s').send({ nope: 1 })).body.code).toBe(
      'invalid_request',
    );
  });

  it("leaves the host's pipes, parser and jobs as they were", async () => {
    await send('post', '/v1/notes')
      .send({ text: 'abc' })
      .expect(201, { data: { length: 3 } });
    await send('post', '/v1/notes').send({ text: 'abc', extra: 1 }).expect(400);
    await send('post', '/v1/notes')
      .send({ text: 'x'.repeat(1.1e6) })
      .expect(413);
    const jobs = app.get(SchedulerRegistry).getIntervals();
    expect(jobs.filter((name) => !name.startsWith('mcp-'))).toEqual(['host-job']);
    expect(jobs.length).toBeGreaterThan(1);
  });

  it('serves a decorated method as a tool', async () => {
    const { body } = await api('post', '/tools/find_order/call').send({ arguments: { id: 'A1' } });
    expect(body.result.content).toEqual([{ type: 'text', text: '7: A1 is shipped' }]);
  });
});

it('lends its guard, pipes and repository to the host', async () => {
  @Controller('own')
  @UseGuards(TenantGuard)
  @UseFilters(McpProblemFilter)
  class OwnController {
    constructor(private readonly servers: McpServerRepository) {}

    @Post() async check(
      @Caller() { tenantId },
      @Body(HeaderRulesPipe, ConfigurationPrefixPipe) _body,
    ) {
      return (await this.servers.list(tenantId)).length;
    }
  }
  const app = await startApp({}, { controllers: [OwnController] });
  onTestFinished(app.close);
  const post = (definition) =>
    supertest(app.url)
      .post('/own')
      .send({ tenantId: 'acme', ...definition });
  await post({}).expect(401);
  await post({}).set(callerHeaders()).expect(201, '0');
  await post({ headers: { Cookie: 'x' } })
    .set(callerHeaders())
    .expect(400);
});

describe('forRootAsync', () => {
  async function boot(create, options) {
    const database = await createDatabase();
    const load = () => ({ db: database.options, Tracon: { Mcp: { RoutePrefix: 'configured' } } });
    const mcp = McpModule.forRootAsync({ inject: [ConfigService], ...options });
    const module = {
      module: class Root {},
      imports: [ConfigModule.forRoot({ load: [load], ignoreEnvFile: true }), mcp],
    };
    let app;
    onTestFinished(async () => {
      await app?.close();
      await database.drop();
    });
    app = await NestFactory[create](module, { logger: false, abortOnError: false });
    return app.init();
  }
  const useFactory = async (config) => testOptions({ database: config.get('db') });

  it('takes options from a factory and from configuration', async () => {
    const app = await boot('create', { useFactory });
    await supertest(await app.listen(0, '127.0.0.1'))
      .get('/configured/api/me')
      .expect(401);
  });

  it('keeps the guards beside the factory when the factory leaves them undefined', async () => {
    const app = await boot('create', {
      guards: [{ canActivate: () => false }],
      useFactory: async (config) => ({ ...(await useFactory(config)), guards: undefined }),
    });
    await supertest(await app.listen(0, '127.0.0.1'))
      .get('/configured/api/me')
      .expect(403);
  });

  it("runs with no HTTP at all, and with the host's own secret resolver", async () => {
    @Injectable()
    class Vault {
      constructor(private readonly config: ConfigService) {}
      resolve = (key, tenantId) =>
        `${this.config.get('Tracon.Mcp.RoutePrefix')} ${tenantId} ${key}`;
    }
    const app = await boot('createApplicationContext', {
      useFactory,
      http: false,
      secretResolver: Vault,
    });
    const server = await startServer();
    const headerConfigurationKeys = { 'X-Api-Key': 'Tracon:McpSecrets:Key' };
    const definition = { endpoint: server.url, headerConfigurationKeys, requiresApproval: false };
    await app.get(McpServersService).save(testCaller(), 's', definition);
    await app.get(McpDiscoveryService).refresh(testCaller());
    await app.get(McpToolsService).call(testCaller(), 's_echo', { message: 'x' });
    expect(server.calls[0].headers['x-api-key']).toBe('configured default Tracon:McpSecrets:Key');
  });

  it.each([
    [{ refreshInterval: 'often' }, 'refreshInterval must be a duration'],
    [{ resolveCaller: undefined }, 'resolveCaller is required'],
    [{ http: false }, 'beside useFactory'],
    [{ allowedPrivateHosts: ['10.0.0.0/99'] }, 'allowedPrivateHosts'],
    [{ tools: [{ name: 'a.b', handler() {} }] }, 'The code tool "a.b" needs a name'],
    [{ tools: [{ name: 'a', inputSchema: { required: 5 }, handler() {} }] }, 'invalid inputSchema'],
  ])('refuses to start with %j', async (options, message) => {
    const starting = boot('create', {
      useFactory: async (config) => ({ ...(await useFactory(config)), ...options }),
    });
    await expect(starting).rejects.toThrow(message);
  });
});
