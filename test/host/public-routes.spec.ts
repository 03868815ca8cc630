import { Controller, Get, HttpException } from '@nestjs/common';
import { APP_GUARD, ModulesContainer } from '@nestjs/core';
import supertest from 'supertest';
import { expect, it, onTestFinished } from 'vitest';
import { isPublicMcpRoute } from '../../src';
import { callerHeaders } from '../../src/testing';
import { PLATFORMS, startApp } from '../support/app';

/** No route of ours answers with it, so it shows that the global guard refused. */
const REFUSED = 418;

const guard = {
  canActivate(context) {
    if (isPublicMcpRoute(context)) return true;
    throw new HttpException('Sign in first.', REFUSED);
  },
};

@Controller('own/mcp/console')
class ConsoleController {
  @Get() page() {}
}

it.each(PLATFORMS)('lets only the public routes past a global guard on %s', async (platform) => {
  const app = await startApp(
    {},
    {
      platform,
      controllers: [ConsoleController],
      providers: [{ provide: APP_GUARD, useValue: guard }],
    },
  );
  onTestFinished(app.close);
  async function isRefused(route) {
    const [method, path] = route.split(' ');
    const { status } = await supertest(app.url)[method](path).set(callerHeaders());
    return status === REFUSED;
  }
  const oauth = '/mcp/api/mcp-servers/demo/oauth';

  for (const route of [
    `get ${oauth}/callback?state=x`,
    `post ${oauth}/confirm`,
    `get ${oauth}/client-metadata.json`,
    'get /mcp/console',
    'get /mcp/console/',
    'get /mcp/console/index.html',
  ]) {
    expect(await isRefused(route), route).toBe(false);
  }
  for (const route of [
    `post ${oauth}/start`,
    'get /mcp/api/mcp-servers/console',
    'get /mcp/api/tools?next=/mcp/console',
    'get /mcp/api/openapi.json',
    'post /mcp/gateway',
    'get /own/mcp/console',
  ]) {
    expect(await isRefused(route), route).toBe(true);
  }

  const open = [...app.get(ModulesContainer).values()]
    .flatMap((module) => [...module.controllers.values()])
    .filter(({ metatype }) => isPublicMcpRoute({ getClass: () => metatype }));
  expect(open.map(({ name }) => String(name)).sort()).toEqual([
    'ConsoleController',
    'OAuthCallbackController',
  ]);
});
