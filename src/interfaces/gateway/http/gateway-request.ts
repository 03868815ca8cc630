import { createParamDecorator } from '@nestjs/common';
import type { McpCaller } from '../../../core/common/caller';
import { invalid } from '../../../core/common/errors';
import { type HttpReply, type HttpRequest, queryOf, rawRequest } from '../../../core/http/platform';
import { callerOf } from '../../../core/tenancy/tenant.guard';
import type { UrlTarget } from '../catalog/url-target';

/** An authenticated HTTP request to one of the gateway's URLs. */
export interface GatewayRequest {
  caller: McpCaller;
  target: UrlTarget;
  request: HttpRequest;
  reply: HttpReply;
}

/**
 * A request whose URL has been parsed. The server or toolset that it names has not been looked up
 * yet.
 */
export interface ParsedRequest extends GatewayRequest {
  toolset?: string;
}

/** Gives a route its `ParsedRequest`. */
export const Parsed = createParamDecorator((_, context): ParsedRequest => {
  const http = context.switchToHttp();
  const request = http.getRequest<HttpRequest & { params: Record<string, string | undefined> }>();
  const { server, toolset } = request.params;
  // Fastify matches an empty name, which must not widen the URL to the whole catalog.
  if (server === '' || toolset === '') throw invalid([{ field: 'name', message: 'is required' }]);
  const target = { server, search: isSearchMode(request), maxOutputBytes: budgetOf(request) };
  return {
    caller: callerOf(context),
    target,
    toolset,
    request,
    reply: http.getResponse<HttpReply>(),
  };
});

function budgetOf(request: HttpRequest): number | undefined {
  if (!rawRequest(request).url?.includes('?')) return undefined;
  const [, text] =
    [...queryOf(request)].find(([name]) => name.toLowerCase() === 'maxoutputbytes') ?? [];
  if (text === undefined) return undefined;
  const bytes = Number(text);
  if (Number.isSafeInteger(bytes) && bytes >= 1) return bytes;
  throw invalid([{ field: 'maxOutputBytes', message: 'must be a whole number of at least 1' }]);
}

function isSearchMode(request: HttpRequest): boolean {
  if (!rawRequest(request).url?.includes('?')) return false;
  const mode = queryOf(request).get('mode')?.trim().toLowerCase();
  if (!mode || mode === 'search') return mode === 'search';
  throw invalid([{ field: 'mode', message: 'must be search, or left out' }]);
}
