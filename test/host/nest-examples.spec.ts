import { TerminusModule } from '@nestjs/terminus';
import { Test } from '@nestjs/testing';
import supertest from 'supertest';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { AssistantService } from '../../examples/nest-app/assistant.service';
import { HealthController } from '../../examples/nest-app/health.controller';
import { OrderTools } from '../../examples/nest-app/order.tools';
import { VaultSecrets } from '../../examples/nest-app/vault-secrets';
import { startApp, startServer } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';

afterEach(() => vi.unstubAllEnvs());

async function expectGuardedApi(module) {
  vi.stubEnv('API_TOKEN', 'token');
  const app = (
    await Test.createTestingModule({ imports: [module] }).compile()
  ).createNestApplication();
  const me = () => supertest(app.getHttpServer()).get('/mcp/api/me');
  await app.listen(0, '127.0.0.1');
  try {
    await me().expect(401);
    await me()
      .auth('token', { type: 'bearer' })
      .expect(200, { tenantId: 'acme', userId: 'user-1', role: 'admin' });
  } finally {
    await app.close();
  }
}

it.skipIf(!POSTGRES_URL)('starts the forRoot example', async () => {
  const database = await createDatabase();
  onTestFinished(database.drop);
  vi.stubEnv('DATABASE_URL', database.options.url);
  await expectGuardedApi((await import('../../examples/nest-app/app.module')).AppModule);
});

it('starts the forRootAsync example', async () => {
  vi.stubEnv('DATA_FOLDER', ':memory:');
  await expectGuardedApi(
    (await import('../../examples/nest-app/configured.module')).ConfiguredModule,
  );
});

it('runs the example service, tool, secret store and health check', async () => {
  const secretResolver = new VaultSecrets({ read: async (path) => `from ${path}` });
  const app = await startApp(
    { secretResolver },
    {
      imports: [TerminusModule],
      providers: [AssistantService, OrderTools],
      controllers: [HealthController],
    },
  );
  onTestFinished(app.close);
  const tenant = app.tenant('acme');
  const server = await startServer();
  await tenant.register('demo', server, {
    headerConfigurationKeys: { 'X-Key': 'Tracon:McpSecrets:acme:Key' },
  });

  expect(await app.get(AssistantService).echo(tenant.caller(), 'hi')).toEqual([
    { type: 'text', text: 'hi' },
  ]);
  expect(server.calls[0].headers['x-key']).toBe('from Tracon/McpSecrets/acme/Key');
  const order = await tenant.call('find_order', { id: 7 });
  expect(order.body.result.structuredContent).toEqual({ id: 7, shop: 'acme', status: 'shipped' });
  await supertest(app.url).get('/health').expect(200);
});
