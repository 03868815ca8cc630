import { RPC } from '../../../core/common/rpc-codes';
import { RpcError } from '../rpc/rpc-error';

const PREFIX = 'from:';

/** The cursor for the page that begins with this server. */
export function cursorFrom(server: string | undefined): string | undefined {
  return server && PREFIX + server;
}

/** The server with which a page begins. Many clients send an empty cursor for the first page. */
export function firstServerOf(cursor: string | undefined): string {
  if (cursor && !cursor.startsWith(PREFIX)) throw unknownCursor();
  return cursor?.slice(PREFIX.length) ?? '';
}

export function unknownCursor(): RpcError {
  return new RpcError(RPC.invalidParams, 'This list gave no such cursor. Start again without one.');
}
