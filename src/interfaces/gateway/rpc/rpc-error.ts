import type { McpErrorCode } from '../../../core/common/errors';
import { RPC } from '../../../core/common/rpc-codes';
import { problemOf } from '../../../core/http/problem';

/**
 * These errors of a remote server are about our request to it. Passed on, they would make a client
 * think that its own request was wrong.
 */
const ABOUT_ONE_HOP: number[] = [RPC.invalidRequest, RPC.methodNotFound, RPC.parseError];
const CLIENT_MISTAKES: string[] = [
  'invalid_request',
  'invalid_arguments',
  'not_found',
  'tool_not_found',
] satisfies McpErrorCode[];

/** A JSON-RPC error. `status` is for one that refuses the whole HTTP request. */
export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
    readonly status = 400,
  ) {
    super(message);
  }

  toJSON() {
    return { code: this.code, message: this.message, data: this.data };
  }
}

/** A remote server's own error is passed on. Ours carry their stable code in `data`. */
export function rpcErrorOf(error: unknown): RpcError {
  if (error instanceof RpcError) return error;
  const { status, code, detail, remote, errors, retryAfter } = problemOf(error);
  if (remote && !ABOUT_ONE_HOP.includes(remote.code) && !isReservedByMcp(remote.code)) {
    return new RpcError(remote.code, remote.message, remote.data, status);
  }
  const ours = status >= 500 ? RPC.internal : RPC.refused;
  const rpcCode = CLIENT_MISTAKES.includes(code) ? RPC.invalidParams : ours;
  return new RpcError(rpcCode, detail, { code, errors, retryAfter }, status);
}

/**
 * These codes are about one exchange too, or are ones that 2026-07-28 forbids a server to send. A
 * missing capability is passed on, since it says what the request needs.
 */
function isReservedByMcp(code: number): boolean {
  return code <= -32020 && code >= -32099 && code !== RPC.missingCapability;
}
