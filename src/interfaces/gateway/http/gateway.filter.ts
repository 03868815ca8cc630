import { type ArgumentsHost, Catch, type ExceptionFilter } from '@nestjs/common';
import { isObject } from '../../../core/common/json/json';
import { bodyJson } from '../../../core/http/body-json';
import {
  type HttpReply,
  type HttpRequest,
  rawResponse,
  sendJson,
} from '../../../core/http/platform';
import { RpcError, rpcErrorOf } from '../rpc/rpc-error';
import { ProtectedResource } from './protected-resource';

/** Answers a refused HTTP request with a JSON-RPC error, which is what MCP clients can show. */
@Catch()
export class GatewayFilter implements ExceptionFilter {
  constructor(private readonly resource: ProtectedResource) {}

  catch(thrown: unknown, host: ArgumentsHost): void {
    const request = host.switchToHttp().getRequest<HttpRequest>();
    const reply = host.switchToHttp().getResponse<HttpReply>();
    const error = rpcErrorOf(thrown);
    if (rawResponse(reply).headersSent) return void rawResponse(reply).end();
    const { status, data } = error;
    const retryAfter = isObject(data) ? data.retryAfter : undefined;
    // The body of a caller who was refused is not worth parsing just to echo its id.
    const id = status === 401 || status === 403 ? undefined : idOf(request);
    sendJson(
      reply,
      status,
      { jsonrpc: '2.0', id, error },
      {
        ...(typeof retryAfter === 'number' && { 'retry-after': Math.ceil(retryAfter) }),
        ...(status === 401 && { 'www-authenticate': this.resource.challenge(request) }),
        ...(thrown instanceof RpcError && status === 405 && { allow: 'POST' }),
      },
    );
  }
}

function idOf(request: HttpRequest): unknown {
  try {
    const { id } = bodyJson(request) as { id?: unknown };
    return typeof id === 'string' || typeof id === 'number' ? id : undefined;
  } catch {
    return undefined;
  }
}
