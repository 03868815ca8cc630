import type { JsonObject } from '../../core/common/json/json';
import type { McpToolResult } from '../../core/common/mcp-types';
import { scrubContent } from '../../core/common/scrub';
import type { RequestOptions } from './connection';
import type { Endpoint } from './transport/endpoint';
import { invalidReply } from './transport/refusal';

export const ECHO_WARNING =
  'The server repeated a credential in its reply, where it was replaced with [redacted].';

/** Checks the shape of a tool's result, and takes our credentials out of it. */
export function toolResultOf(
  result: JsonObject,
  endpoint: Endpoint,
  options: RequestOptions,
): McpToolResult {
  if (!Array.isArray((result.content ??= []))) throw invalidReply('its content is not a list');
  const clean = withoutCredentials(result, endpoint, options);
  return (clean.isError ? scrubContent(clean, endpoint.secrets()) : clean) as McpToolResult;
}

/** A result of any kind without our credentials. If it had one, the call's record says so. */
export function withoutCredentials(
  result: JsonObject,
  endpoint: Endpoint,
  options: RequestOptions,
): JsonObject {
  const clean = scrubContent(result, endpoint.credentials());
  if (clean !== result) options.onWarning?.(ECHO_WARNING);
  return clean;
}
