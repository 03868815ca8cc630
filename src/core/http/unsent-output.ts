import type { ServerResponse } from 'node:http';
import { SECOND } from '../common/duration';
import type { TenantMemory } from '../memory/memory-budget';
import type { MemoryLease } from '../memory/memory-lease';

/** Output up to this size goes straight into the operating system's buffer, and so is not counted. */
export const SMALL_OUTPUT = 64 * 1024;
/** A client that reads nothing for between this long and twice as long is cut off. */
const READ_TIMEOUT = 10 * SECOND;

const MEMORY = Symbol('McpMemory');
const UNSENT = Symbol('McpUnsent');
type CountedResponse = ServerResponse & { [MEMORY]?: TenantMemory; [UNSENT]?: MemoryLease };

export function countOutputAgainst(response: CountedResponse, memory: TenantMemory): void {
  response[MEMORY] = memory;
}

/**
 * Counts bytes that wait for the client to read them against its tenant's share, and cuts the
 * client off if it stops reading.
 */
export function holdUntilRead(response: CountedResponse, bytes: number): void {
  if (response[UNSENT]) return response[UNSENT].charge(bytes);
  const lease = (response[UNSENT] = response[MEMORY]?.lease());
  if (!lease) return;
  lease.charge(bytes);

  const usualTimeout = response.socket?.timeout ?? 0;
  const cutOff = () => response.destroy();
  const stopWaiting = () => {
    response.off('drain', stopWaiting).off('finish', stopWaiting).off('timeout', cutOff);
    // The connection may go on to a call that is silent for much longer.
    response.setTimeout(usualTimeout);
    response[UNSENT] = undefined;
    stopListening();
    lease.release();
  };
  const stopListening = whenClosed(response, () => lease.release());
  response.setTimeout(READ_TIMEOUT, cutOff);
  // Ahead of Node's own listener, which sets the time-out of an idle connection.
  response.once('drain', stopWaiting).prependOnceListener('finish', stopWaiting);
}

/** Calls back once the response is over, however that happens. Returns the function that stops listening. */
export function whenClosed(response: ServerResponse, listener: () => void): () => void {
  // A response that is queued behind another on its connection is not told when that breaks.
  const sources = response.socket ? [response] : [response, response.req.socket];
  const stopListening = () => sources.forEach((source) => source.off('close', onClose));
  const onClose = () => {
    stopListening();
    listener();
  };
  if (sources.some((source) => source.destroyed)) listener();
  else for (const source of sources) source.once('close', onClose);
  return stopListening;
}
