import {
  Body,
  Controller,
  Global,
  Injectable,
  Module,
  Post,
  UseGuards,
  createParamDecorator,
} from '@nestjs/common';
import { Test } from '@nestjs/testing';
import supertest from 'supertest';
import { expect, it, onTestFinished } from 'vitest';
import { HeaderRulesPipe, McpModule, McpToolsService, RequiredRole, TenantGuard } from '../../src';
import { callerHeaders, testCaller, testOptions } from '../../src/testing';
import { startApp } from '../support/app';
import { createDatabase } from '../support/database';

async function compile(configure, options = {}) {
  const database = await createDatabase();
  const mcp = McpModule.forRoot(testOptions({ database: database.options, ...options }));
  const module = await configure(mcp).compile();
  onTestFinished(database.drop);
  return module;
}

it('wires every module by its own imports, without the global exports', async () => {
  const module = await compile((mcp) =>
    Test.createTestingModule({ imports: [{ ...mcp, global: false }] }),
  );
  expect(await module.get(McpToolsService).list(testCaller())).toEqual([]);
  await module.close();
});

it("lets a host's test replace a service with a subclass", async () => {
  class Recording extends McpToolsService {}
  const module = await compile((mcp) =>
    Test.createTestingModule({ imports: [mcp] })
      .overrideProvider(McpToolsService)
      .useClass(Recording),
  );
  expect(module.get(McpToolsService)).toBeInstanceOf(Recording);
  await module.close();
});

it("lets a host's shutdown hook call a tool", async () => {
  const answers = [];
  @Injectable()
  class Farewell {
    constructor(private readonly tools: McpToolsService) {}
    async beforeApplicationShutdown() {
      answers.push(await this.tools.call(testCaller(), 'bye'));
    }
  }
  @Global()
  @Module({ providers: [Farewell] })
  class Late {}
  const tools = [{ name: 'bye', handler: () => 'bye' }];
  const module = await compile((mcp) => Test.createTestingModule({ imports: [mcp, Late] }), {
    tools,
  });
  await (await module.init()).close();
  expect(answers).toMatchObject([{ status: 'completed' }]);
});

it('refuses a required role that does not exist', () => {
  expect(() => RequiredRole('Admin')(class {})).toThrow('reader, agent, operator, admin');
});

it("checks a body that reaches a pipe by a host's own decorator, in part, or through its own pipe", async () => {
  const Payload = createParamDecorator((_, context) => context.switchToHttp().getRequest().body);
  @Controller('own')
  @UseGuards(TenantGuard)
  class Own {
    @Post('custom') custom(@Payload(HeaderRulesPipe) _body) {}
    @Post('part') part(@Body('headers', HeaderRulesPipe) _headers) {}
  }
  @Injectable()
  class Wrapper {
    constructor(private readonly pipe: HeaderRulesPipe) {}
    transform(value, metadata) {
      return this.pipe.transform(value, metadata);
    }
  }
  @Controller('own')
  @UseGuards(TenantGuard)
  class Wrapping {
    @Post('wrapped') wrapped(@Body(Wrapper) _body) {}
  }
  @Module({ controllers: [Wrapping], providers: [HeaderRulesPipe] })
  class WrappingModule {}

  const app = await startApp({}, { controllers: [Own], imports: [WrappingModule] });
  onTestFinished(app.close);
  for (const path of ['custom', 'part', 'wrapped']) {
    const post = (headers) =>
      supertest(app.url).post(`/own/${path}`).set(callerHeaders()).send({ headers });
    await post({ 'X-Region': 'eu' }).expect(201);
    await post({ Authorization: 'Bearer 0123456789' }).expect(400);
  }
});
