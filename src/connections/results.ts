import type { JsonObject } from '../common/json';
import type { McpToolResult } from '../common/mcp-types';
import { scrubJson } from '../secrets/scrub';
import type { RequestOptions } from './connection';
import type { Endpoint } from './endpoint';
import { invalidReply } from './refusal';

/** Checks the shape of a tool's result, and takes our credentials out of it. */
export function toolResultOf(
  result: JsonObject,
  endpoint: Endpoint,
  options: RequestOptions,
): McpToolResult {
  if (!Array.isArray((result.content ??= []))) throw invalidReply('its content is not a list');
  return (
    result.isError
      ? scrubJson(result, endpoint.secrets())
      : withoutCredentials(result, endpoint, options)
  ) as McpToolResult;
}

export function withoutCredentials(
  result: JsonObject,
  { authorizer }: Endpoint,
  _options: RequestOptions,
): JsonObject {
  return authorizer ? scrubJson(result, authorizer.secrets()) : result;
}
