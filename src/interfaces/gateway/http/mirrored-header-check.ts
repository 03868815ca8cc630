import type { JsonObject } from '../../../core/common/json/json';
import type { McpToolDefinition } from '../../../core/common/mcp-types';
import { RPC } from '../../../core/common/rpc-codes';
import { type HttpRequest, rawRequest } from '../../../core/http/platform';
import { mirroredHeaders } from '../../../remote/connections/transport/mirrored-headers';
import { RpcError } from '../rpc/rpc-error';

const ENCODED = /^=\?base64\?(.*)\?=$/;

/**
 * A proxy may route or authorize by the headers in which 2026-07-28 repeats a request, so they
 * must say what the body says.
 */
export function checkMirroredHeaders(
  request: HttpRequest,
  method: string,
  params: JsonObject,
  tool?: McpToolDefinition,
): void {
  const { headers } = rawRequest(request);
  const expected = mirroredHeaders(method, params, tool);
  for (let index = 0; index < expected.length; index += 2) {
    const [name = '', value = ''] = [expected[index], expected[index + 1]];
    const sent = headers[name.toLowerCase()];
    if (sent === value || (typeof sent === 'string' && encoded(sent) === encoded(value))) continue;
    throw headerMismatch(name);
  }
}

export function headerMismatch(name: string): RpcError {
  return new RpcError(RPC.headerMismatch, `The ${name} header must repeat what the body says.`);
}

/** Headers are compared in Base64, because decoding them would silently accept invalid Base64. */
function encoded(value: string): string {
  return ENCODED.exec(value)?.[1] ?? Buffer.from(value).toString('base64');
}
