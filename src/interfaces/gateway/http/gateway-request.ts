import { type ExecutionContext, createParamDecorator } from '@nestjs/common';
import { TOOL_FORMATS, type ToolFormat } from '../../../calls/tools/tool-formats';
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
export const Parsed = createParamDecorator((_, context) => parsedRequestOf(context));

export function parsedRequestOf(context: ExecutionContext): ParsedRequest {
  const http = context.switchToHttp();
  const request = http.getRequest<HttpRequest & { params: Record<string, string | undefined> }>();
  const { server, toolset } = request.params;
  // Fastify matches an empty name, which must not widen the URL to the whole catalog.
  if (server === '' || toolset === '') throw invalid([{ field: 'name', message: 'is required' }]);
  const target = rawRequest(request).url?.includes('?')
    ? { server, ...choicesIn(queryOf(request)) }
    : { server, search: false };
  return {
    caller: callerOf(context),
    target,
    toolset,
    request,
    reply: http.getResponse<HttpReply>(),
  };
}

function choicesIn(query: URLSearchParams): Omit<UrlTarget, 'server'> {
  const given = new Map(
    [...query].map(([name, value]) => [name.toLowerCase(), value.trim().toLowerCase()]),
  );
  const [mode, format, apps, budget] = ['mode', 'format', 'apps', 'maxoutputbytes'].map((name) =>
    given.get(name),
  );
  const maxOutputBytes = budget === undefined ? undefined : Number(budget);
  if (mode && mode !== 'search')
    throw invalid([{ field: 'mode', message: 'must be search, or left out' }]);
  if (apps && apps !== 'shared')
    throw invalid([{ field: 'apps', message: 'must be shared, or left out' }]);
  if (format && !Object.hasOwn(TOOL_FORMATS, format))
    throw invalid([
      { field: 'format', message: 'must be openai, anthropic or gemini, or left out' },
    ]);
  if (
    maxOutputBytes !== undefined &&
    !(Number.isSafeInteger(maxOutputBytes) && maxOutputBytes >= 1)
  )
    throw invalid([{ field: 'maxOutputBytes', message: 'must be a whole number of at least 1' }]);
  return {
    search: mode === 'search',
    sharesApps: apps === 'shared',
    format: format ? (format as ToolFormat) : undefined,
    maxOutputBytes,
  };
}
