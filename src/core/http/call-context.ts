import { isObject } from '../common/json/json';
import type { McpCallContext } from '../options/interceptor';
import { type HttpRequest, rawRequest } from './platform';

/** A call's context from the headers `X-Agent-Id` and `X-Run-Id`. What its body gives wins. The call path checks both. */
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
