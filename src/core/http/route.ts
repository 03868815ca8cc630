import {
  Controller,
  Delete,
  type ExecutionContext,
  Get,
  HttpCode,
  Patch,
  Post,
  Put,
  Res,
  SetMetadata,
  UseFilters,
  UseGuards,
  VERSION_NEUTRAL,
  applyDecorators,
} from '@nestjs/common';
import type { McpRole } from '../common/caller';
import { HostGuards } from '../tenancy/host.guards';
import { RequiredRole, TenantGuard } from '../tenancy/tenant.guard';
import { IgnoredInputGuard } from './ignored-input.guard';
import { DescribedInSwagger, HiddenFromSwagger } from './openapi/swagger';
import { type HttpReply, send, sendJson } from './platform';
import { McpProblemFilter } from './problem.filter';
import { RequestMemoryGuard } from './request-memory.guard';
import { SameSiteGuard } from './same-site.guard';

const METHODS = { GET: Get, POST: Post, PUT: Put, PATCH: Patch, DELETE: Delete };
const OPEN = Symbol('open');

/** A controller below the route prefix, which the host's URI versioning leaves where it is. */
function PrefixedController(path: string): ClassDecorator {
  return applyDecorators(
    Controller({ path, version: VERSION_NEUTRAL }),
    UseFilters(McpProblemFilter),
  );
}

/** A controller without guards, for what browsers and issuers fetch. It is no part of the API. */
export function OpenController(path: string): ClassDecorator {
  return applyDecorators(PrefixedController(path), HiddenFromSwagger(), SetMetadata(OPEN, true));
}

/**
 * Whether a request is for one of our routes that browsers and OAuth issuers fetch without the host's
 * credentials: the OAuth callback, its confirmation, the client metadata and the console's files.
 * A global guard should let these through.
 */
export function isPublicMcpRoute(context: ExecutionContext): boolean {
  return Reflect.getOwnMetadata(OPEN, context.getClass()) === true;
}

/** A controller of the REST API, behind the host's guards and then ours. Its `group` in the OpenAPI document is by default its name. */
export function McpController(path = '', group?: string): ClassDecorator {
  return applyDecorators(
    PrefixedController(`api/${path}`),
    UseGuards(SameSiteGuard, HostGuards, TenantGuard, RequestMemoryGuard, IgnoredInputGuard),
    DescribedInSwagger(group),
  );
}

/** A handler's result, with a status or headers of its own. */
export class Answer<Body> {
  constructor(
    readonly body: Body,
    readonly head: { status?: number; headers?: Record<string, string> },
  ) {}
}

/** A handler returns this after it has written the response itself, through `@Reply()`. */
export const SENT = Symbol('sent');

/**
 * A route, with the least role that may use it. The result is sent as JSON, or as 204 if there is
 * none. We send it ourselves, so that a host's global interceptors cannot reshape the API.
 */
export function Route(method: keyof typeof METHODS, path: string, role: McpRole): MethodDecorator {
  return (target, key, descriptor: PropertyDescriptor) => {
    const handler = descriptor.value as (...args: unknown[]) => unknown;
    const replyIndex = handler.length;
    descriptor.value = async function (this: unknown, ...args: unknown[]) {
      answer(args[replyIndex] as HttpReply, await handler.apply(this, args));
    };
    Object.defineProperty(descriptor.value, 'name', { value: key });
    Res()(target, key, replyIndex);
    applyDecorators(METHODS[method](path), HttpCode(200), RequiredRole(role))(
      target,
      key,
      descriptor,
    );
  };
}

function answer(reply: HttpReply, result: unknown): void {
  if (result === SENT) return;
  if (result === undefined) return send(reply, 204, {});
  if (!(result instanceof Answer)) return sendJson(reply, 200, result);
  sendJson(reply, result.head.status ?? 200, result.body, result.head.headers);
}
