import { isObject } from '../common/json/json';
import type { McpCallContext } from '../options/interceptor';
import { type HttpRequest, rawRequest } from './platform';

/**
 * Adds the headers `X-Agent-Id` and `X-Run-Id` to the context that the request's body gave, whose
 * fields win. Nothing is checked here, since the call path checks the result.
 */
export function contextOf(
  request: HttpRequest,
  given?: McpCallContext,
): McpCallContext | undefined {
  const { 'x-agent-id': agentId, 'x-run-id': runId } = rawRequest(request).headers as Record<
    string,
    string | undefined
  >;
  if (agentId === undefined && runId === undefined) return given;
  return isObject(given ?? {}) ? { agentId, runId, ...given } : given;
}
