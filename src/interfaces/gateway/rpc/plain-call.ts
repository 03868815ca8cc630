import {
  CLIENT_CAPABILITIES_META_KEY,
  type CallToolRequest,
  type JSONRPCRequest,
  LOG_LEVEL_META_KEY,
} from '@modelcontextprotocol/server';
import { isObject } from '../../../core/common/json/json';

/**
 * Whether a request that `plainMessages` has mended is a tool call with nothing left to check. One
 * that asks for a task, answers a question or sets a log level is not.
 */
export function isPlainCall(
  request: JSONRPCRequest,
  isModern: boolean,
): request is JSONRPCRequest & CallToolRequest {
  const { method, params } = request;
  if (method !== 'tools/call' || typeof params?.name !== 'string') return false;
  for (const key in params) {
    if (key !== 'name' && key !== 'arguments' && key !== '_meta') return false;
  }
  const { arguments: args = {}, _meta = {} } = params;
  const hasEnvelope = !isModern || isObject(_meta[CLIENT_CAPABILITIES_META_KEY]);
  return isObject(args) && hasEnvelope && !(LOG_LEVEL_META_KEY in _meta);
}
