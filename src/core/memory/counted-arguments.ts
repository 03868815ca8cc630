import { isObject } from '../common/json/json';
import type { MemoryLease } from './memory-lease';

const leases = new WeakMap<object, MemoryLease>();

/**
 * Marks arguments that we have parsed from a request ourselves, and whose memory this lease holds.
 * Nobody else can change them, so they need no copy and are not counted twice.
 */
export function alreadyCounted<Args>(args: Args, lease: MemoryLease | undefined): Args {
  if (lease && isObject(args)) leases.set(args, lease);
  return args;
}

export function leaseOf(args: unknown): MemoryLease | undefined {
  return isObject(args) ? leases.get(args) : undefined;
}
