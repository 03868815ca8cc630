import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { type CanActivate, ForbiddenException, type INestApplication } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host';
import { readOrPostpone } from '../../core/http/body-reader';
import { RoutePrefix } from '../../core/tenancy/route-prefix';
import { GATEWAY_GUARDS, GatewayController } from '../../interfaces/gateway/gateway.controller';
import { GatewayModule } from '../../interfaces/gateway/gateway.module';
import { parsedRequestOf } from '../../interfaces/gateway/http/gateway-request';
import { GatewayFilter } from '../../interfaces/gateway/http/gateway.filter';

/** What follows `/gateway` in a URL that needs no decoding. */
const PLAIN_TARGET = /^(?:\/toolsets\/(?<toolset>[\w-]+)|\/servers\/(?<server>[\w-]+))?(?:\?|$)/;

/**
 * Takes a POST to the gateway straight to its controller, through the controller's own guards and
 * filter. Express and Nest's router cost as much as all the rest of a call, and this server has no
 * middleware that they would run. Every other request goes to `router`.
 */
export async function withGatewayShortcut(
  app: INestApplication,
  router: RequestListener,
): Promise<RequestListener> {
  const module = app.select(GatewayModule).get(ModuleRef, { strict: true });
  const guards = await Promise.all(GATEWAY_GUARDS.map((type) => module.create<CanActivate>(type)));
  const filter = await module.create(GatewayFilter);
  const controller = app.get(GatewayController);
  // oxlint-disable-next-line typescript/unbound-method -- The guards only read its metadata.
  const handler = controller.post;
  const path = `${app.get(RoutePrefix).path}/gateway`;

  const serve = async (request: IncomingMessage, response: ServerResponse) => {
    const context = new ExecutionContextHost([request, response], GatewayController, handler);
    try {
      for (const guard of guards) {
        const verdict = guard.canActivate(context);
        if (verdict !== true && (await verdict) !== true) throw new ForbiddenException();
      }
      await controller.post(parsedRequestOf(context));
    } catch (error) {
      filter.catch(error, context);
    }
  };

  return (request, response) => {
    const { method, url = '' } = request;
    const target =
      method === 'POST' && url.startsWith(path) && PLAIN_TARGET.exec(url.slice(path.length));
    if (!target) return router(request, response);
    (request as { params?: object }).params = target.groups;
    readOrPostpone(request, () => void serve(request, response));
  };
}
