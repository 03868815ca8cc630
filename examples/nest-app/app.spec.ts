import { Test } from '@nestjs/testing';
import { MCP_OPTIONS } from 'nestjs-mcp-catalog';
import request from 'supertest';
import { it, onTestFinished } from 'vitest';
import { AppModule } from './app.module.js';

it('keeps strangers out', async () => {
  const module = await Test.createTestingModule({ imports: [AppModule] })
    .overrideProvider(MCP_OPTIONS)
    .useValue({ database: { embedded: ':memory:' }, connectors: [] })
    .compile();
  const app = await module.createNestApplication().init();
  onTestFinished(() => app.close());

  await request(app.getHttpServer()).get('/mcp/api/tools').expect(401);
});
