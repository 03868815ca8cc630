import { createParamDecorator } from '@nestjs/common';
import { invalid } from '../../../core/common/errors';
import { type HttpReply, type HttpRequest, queryOf, rawRequest } from '../../../core/http/platform';
import { callerOf } from '../../../core/tenancy/tenant.guard';
import type { Visit } from '../exchange';

/** A request whose URL has been read, but not yet looked up. */
export interface Asked extends Visit {
  toolset?: string;
}

export const AskedFor = createParamDecorator((_, context): Asked => {
  const http = context.switchToHttp();
  const request = http.getRequest<HttpRequest & { params: Record<string, string | undefined> }>();
  const { server, toolset } = request.params;
  // Fastify matches an empty name, which must not widen the URL to the whole catalog.
  if (server === '' || toolset === '') throw invalid([{ field: 'name', message: 'is required' }]);
  const scope = { server, search: isSearchMode(request) };
  return {
    caller: callerOf(context),
    scope,
    toolset,
    request,
    reply: http.getResponse<HttpReply>(),
  };
});

function isSearchMode(request: HttpRequest): boolean {
  if (!rawRequest(request).url?.includes('?')) return false;
  const mode = queryOf(request).get('mode')?.trim().toLowerCase();
  if (!mode || mode === 'search') return mode === 'search';
  throw invalid([{ field: 'mode', message: 'must be search, or left out' }]);
}
