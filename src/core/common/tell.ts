import { Logger } from '@nestjs/common';
import { messageOf } from './errors';

const logger = new Logger('McpHooks');
/** Each hook is logged once, since a server can have it called thousands of times a second. */
const failedHooks = new WeakSet<object>();

/**
 * Calls a hook with which the host watches a call. Its failure must not fail that call, nor end the
 * process as an unhandled rejection if the hook is async.
 */
export function tell<Values extends unknown[]>(
  hook: ((...values: Values) => unknown) | undefined,
  ...values: Values
): void {
  if (!hook) return;
  new Promise((resolve) => resolve(hook(...values))).catch((error: unknown) => {
    if (!failedHooks.has(hook)) logger.warn(`A hook of a call failed: ${messageOf(error)}`);
    failedHooks.add(hook);
  });
}
