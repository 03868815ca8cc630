import { RouterModule } from '@nestjs/core';
import { ROUTES } from '@nestjs/core/router/router-module';
import { expect, it } from 'vitest';

it('can give RouterModule its routes under ROUTES, a token that Nest does not export', () => {
  const routes = [{ path: 'mcp', module: class Feature {} }];
  expect(ROUTES).toBeDefined();
  expect(RouterModule.register(routes)).toEqual({
    module: RouterModule,
    providers: [{ provide: ROUTES, useValue: routes }],
  });
});
