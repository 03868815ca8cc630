import { type JsonObject, isObject } from '../../../core/common/json/json';
import { RPC } from '../../../core/common/rpc-codes';
import { dropNulls, isEmptyList, mendParams } from './plain-params';
import { RpcError } from './rpc-error';

/**
 * A JSON-RPC message, or a batch, in the strict form that the SDK takes. Libraries in other
 * languages write null for what is absent, leave out what has its default, and add fields of their own.
 */
export function plainMessages(body: unknown): unknown {
  return Array.isArray(body) ? body.map(plainMessage) : plainMessage(body);
}

function plainMessage(sent: unknown): JsonObject {
  if (!isObject(sent)) throw refusal('A JSON-RPC message must be an object.');
  const version = sent.jsonrpc ?? '2.0';
  if (version !== '2.0' && version !== 2) throw refusal('jsonrpc must be "2.0".');
  const { id, method, params } = sent;
  if (method === undefined || method === null || method === '') return plainResponse(sent);
  if (typeof method !== 'string') throw refusal('method must be a string.');

  const message: JsonObject = { jsonrpc: '2.0', method };
  if (id !== undefined && (id !== null || !isNotification(method))) message.id = checkedId(id);
  if (isObject(params)) message.params = mendParams(method, params);
  else if (params !== undefined && params !== null && !isEmptyList(params))
    throw refusal('params must be an object with named fields.');
  return message;
}

export function isNotification(method: string): boolean {
  return method.startsWith('notifications/');
}

/** A client's answer to one of our questions. */
function plainResponse({ id, result, error }: JsonObject): JsonObject {
  const named = id === undefined || id === null ? {} : { id: checkedId(id) };
  if (isObject(error)) return { jsonrpc: '2.0', ...named, error };
  if (result === undefined)
    throw refusal('A JSON-RPC message needs a method, a result or an error.');
  return { jsonrpc: '2.0', ...named, result: isObject(result) ? dropNulls(result) : {} };
}

function checkedId(id: unknown): unknown {
  if (typeof id === 'string' || Number.isSafeInteger(id)) return id;
  throw refusal('id must be a string or a whole number.');
}

function refusal(message: string): RpcError {
  return new RpcError(RPC.invalidRequest, message);
}
