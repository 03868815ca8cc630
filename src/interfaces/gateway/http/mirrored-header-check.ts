import type { JsonObject } from '../../../core/common/json/json';
import type { McpToolDefinition } from '../../../core/common/mcp-types';
import { RPC } from '../../../core/common/rpc-codes';
import { type HttpRequest, rawRequest } from '../../../core/http/platform';
import {
  type MirroredValue,
  mirroredArguments,
  mirroredHeaders,
} from '../../../remote/connections/transport/mirrored-headers';
import { RpcError } from '../rpc/rpc-error';

const ENCODED = /^=\?base64\?(.*)\?=$/;
const HEADER_TEXT = /^[\t\x20-\x7e]*$/;
const WHOLE_NUMBER = /^-?\d+(\.0+)?$/;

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
  const expected = mirroredHeaders(method, params);
  for (let index = 0; index < expected.length; index += 2) {
    const [name = '', value = ''] = [expected[index], expected[index + 1]];
    if (headers[name] !== value && decoded(headers[name]) !== decoded(value))
      throw headerMismatch(name);
  }
  for (const [name, value] of tool ? mirroredArguments(tool, params.arguments) : []) {
    if (!says(headers[name.toLowerCase()], value)) throw headerMismatch(name);
  }
}

export function headerMismatch(name: string): RpcError {
  return new RpcError(RPC.headerMismatch, `The ${name} header must repeat what the body says.`);
}

/** Whether a header repeats an argument. For one that is not given there must be no header. */
function says(header: unknown, value: MirroredValue | undefined): boolean {
  if (value === undefined) return header === undefined;
  const text = decoded(header) ?? '';
  if (typeof value === 'number') return WHOLE_NUMBER.test(text) && Number(text) === value;
  return decoded(header) === Buffer.from(String(value)).toString();
}

/** Undefined for a header that is missing, has characters that need encoding, or is badly encoded. */
function decoded(header: unknown): string | undefined {
  if (typeof header !== 'string' || !HEADER_TEXT.test(header)) return undefined;
  const base64 = ENCODED.exec(header)?.[1];
  if (base64 === undefined) return header;
  const text = Buffer.from(base64, 'base64').toString();
  // Node skips whatever is not Base64, so only encoding it again shows that it was valid.
  return Buffer.from(text).toString('base64') === base64 ? text : undefined;
}
