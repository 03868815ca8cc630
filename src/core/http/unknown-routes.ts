import type { IncomingMessage, ServerResponse } from 'node:http';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { McpCatalogError, invalid } from '../common/errors';
import { RoutePrefix } from '../tenancy/route-prefix';
import { type Fastify, type HttpReply, type HttpRequest, pathOf } from './platform';
import { sendProblem } from './problem.filter';

type Next = (error?: unknown) => void;

/**
 * Answers in our error format when a request below our prefix matches no route. A catch-all
 * controller would hide the routes that a host adds under that prefix, so this is middleware that
 * is added after all routes.
 */
@Injectable()
export class UnknownRoutes implements OnModuleInit {
  constructor(
    private readonly prefix: RoutePrefix,
    private readonly host: HttpAdapterHost,
  ) {}

  onModuleInit(): void {
    const adapter = this.host.httpAdapter as HttpAdapterHost['httpAdapter'] | undefined;
    if (adapter?.getType() !== 'fastify') return void adapter?.use(this.refuse, this.refuseEscapes);
    adapter.getInstance<Fastify>().addHook('preHandler', (request, reply, next) => {
      if (request.is404) this.refuse(request, reply, next);
      else next();
    });
  }

  private readonly refuse = (request: HttpRequest, reply: HttpReply, next: Next) => {
    if (!this.prefix.owns(pathOf(request))) return next();
    const message = `No route has this method and path. See ${this.prefix.path}/api/openapi.json.`;
    sendProblem(reply, new McpCatalogError('not_found', message));
  };

  /** Express recognises an error handler by its four parameters. */
  private readonly refuseEscapes = (
    error: unknown,
    request: IncomingMessage,
    response: ServerResponse,
    next: Next,
  ) => {
    if (!(error instanceof URIError) || !this.prefix.owns(pathOf(request))) return next(error);
    sendProblem(response, invalid([{ field: 'path', message: 'has broken percent-encoding' }]));
  };
}
