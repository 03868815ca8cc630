import {
  Body,
  Controller,
  Get,
  Module,
  Param,
  Post,
  Scope,
  UseGuards,
  UsePipes,
  ValidationPipe,
} from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { Allow } from 'class-validator';
import supertest from 'supertest';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { IntegrationsController } from '../../examples/nest-app/integrations.controller';
import {
  Caller,
  ConfigurationPrefixPipe,
  HeaderRulesPipe,
  McpServersService,
  RequiredRole,
  TenantGuard,
} from '../../src';
import { callerHeaders } from '../../src/testing';
import { startApp, startServer } from '../support/app';

const keyOf = (tenant) => ({
  headerConfigurationKeys: { 'X-Key': `Tracon:McpSecrets:${tenant}:Key` },
});
const fieldsOf = ({ errors }) => errors.map(({ field }) => field);

class HostDto {
  @Allow() headerConfigurationKeys?: object;
}

@Controller('own')
@UseGuards(TenantGuard)
@RequiredRole('operator')
class OwnController {
  @Post() plain(@Body(HeaderRulesPipe, ConfigurationPrefixPipe) body) {
    return body;
  }
  @Post('dto') copied(@Body(HeaderRulesPipe, ConfigurationPrefixPipe) body: HostDto) {
    return { isCopy: body instanceof HostDto };
  }
  @Post('all/:id') @UsePipes(HeaderRulesPipe) all(
    @Param('id') id,
    @Caller() _caller,
    @Body() _body,
  ) {
    return { id };
  }
  @Get() @RequiredRole('reader') me(@Caller() caller) {
    return caller;
  }
}

@Controller('open')
class UnguardedController {
  @Post() plain(@Body(ConfigurationPrefixPipe) body) {
    return body;
  }
}

@Module({ controllers: [OwnController, UnguardedController, IntegrationsController] })
class FeatureModule {}

describe.each([
  ['express', true],
  ['fastify', true],
  ['express', false],
] as const)("in a host's controller on %s, with http %s", (platform, http) => {
  let app;
  beforeAll(async () => {
    const configure = (nest) =>
      nest.useGlobalPipes(new ValidationPipe({ transform: true, whitelist: true }));
    app = await startApp({ http }, { platform, imports: [FeatureModule], configure });
  });
  afterAll(() => app.close());
  const as = (tenantId, role: any = 'admin') =>
    supertest.agent(app.url).set(callerHeaders({ tenantId, role }));

  it('passes a good body on unchanged, and makes nothing request-scoped', async () => {
    const body = { ...keyOf('acme'), label: 'mine' };
    await as('acme').post('/own').send(body).expect(201, body);
    await as('acme').post('/own/all/7').send(body).expect(201, { id: '7' });
    expect(app.get(ModuleRef).introspect(OwnController).scope).toBe(Scope.DEFAULT);
  });

  it('answers 401 and 403 without our filter', async () => {
    await supertest(app.url).post('/own').send({}).expect(401);
    await as('acme', 'agent').post('/own').send({}).expect(403);
    await as('acme', 'operator').post('/own').send({}).expect(201);
    expect((await as('acme', 'reader').get('/own').expect(200)).body.tenantId).toBe('acme');
    await as('acme')
      .post('/open')
      .send({ tenantId: 'acme', ...keyOf('acme') })
      .expect(401);
  });

  it('takes the tenant from the guard, and names every invalid field', async () => {
    const body = { tenantId: 'other', headers: { Cookie: 'x' }, ...keyOf('other') };
    const refused = await as('acme').post('/own').send(body).expect(400);
    expect(fieldsOf(refused.body)).toEqual(['headers.Cookie', 'headerConfigurationKeys.X-Key']);
  });

  it('keeps tenants apart when requests overlap and ValidationPipe copies the body', async () => {
    await Promise.all(
      Array.from({ length: 20 }, (_, index) => {
        const request = as(index % 2 ? 'acme' : 'other')
          .post('/own/dto')
          .send(keyOf('acme'));
        return index % 2 ? request.expect(201, { isCopy: true }) : request.expect(400);
      }),
    );
  });

  it('answers 400 to a body of any wrong shape', async () => {
    const bodies = [
      undefined,
      [],
      { headers: 5 },
      { headers: { a: null } },
      { queryConfigurationKeys: { a: 1 } },
      { oauthClientSecretConfigurationKey: {} },
    ];
    for (const body of bodies) await as('acme').post('/own').send(body).expect(400);
  });

  it('runs the example', async () => {
    const body = { endpoint: (await startServer()).url, enabled: false, ...keyOf('acme') };
    await as('acme').put('/integrations/demo').send(body).expect(200);
    await as('other').put('/integrations/demo').send(body).expect(400);
  });
});

it('names the same invalid fields over HTTP as the service does', async () => {
  const app = await startApp();
  onTestFinished(app.close);
  const { admin, caller } = app.tenant('acme');
  const stored = { endpoint: (await startServer()).url, enabled: false, ...keyOf('acme') };
  await admin.put('/mcp-servers/demo').send(stored).expect(200);
  const moved = { endpoint: (await startServer()).url, oauthScopes: '"' };
  const cookie = { headers: { Cookie: 'x' } };

  for (const [method, name, body, fields] of [
    ['save', 'bad.name', { ...moved, ...cookie }, ['name', 'headers.Cookie', 'oauthScopes']],
    ['save', 'bad.name', moved, ['name', 'oauthScopes']],
    [
      'save',
      'demo',
      { ...moved, ...cookie },
      ['headerConfigurationKeys', 'headers.Cookie', 'oauthScopes'],
    ],
    [
      'update',
      'demo',
      { ...moved, pinTools: 1 },
      ['pinTools', 'headerConfigurationKeys', 'oauthScopes'],
    ],
    ['save', 'demo', { endpoint: 5, headers: 5 }, ['endpoint', 'headers']],
  ] as any) {
    const answer = await admin[method === 'save' ? 'put' : 'patch'](`/mcp-servers/${name}`)
      .send(body)
      .expect(400);
    const error = await app
      .get(McpServersService)
      [method](caller(), name, body)
      .catch((thrown) => thrown);
    expect(fieldsOf(answer.body)).toEqual(fields);
    expect(answer.body.errors).toEqual(error.details.errors);
  }
});
