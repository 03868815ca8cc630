import { QueryObserver } from '@tanstack/preact-query';
import type { McpApproval } from '../../../../calls/approvals/approval';
import { problemOf, request } from '../api/client';
import { queries } from '../api/queries';

/** Events bring the news sooner, but not to a hidden tab. */
const POLL_INTERVAL = 3000;

/**
 * Follows a request until it is no longer pending. It holds no connection, so it outlasts a restart
 * of the catalog, and any number can wait at once.
 */
export function untilDecided(
  { id }: McpApproval,
  signal: AbortSignal,
  onPending: (approval: McpApproval) => void,
): Promise<McpApproval> {
  const observer = new QueryObserver(queries, {
    queryKey: ['approvals', id, 'wait'],
    queryFn: () => request<McpApproval>('GET', `approvals/${id}`),
    refetchInterval: POLL_INTERVAL,
    refetchIntervalInBackground: true,
    retry: false,
    gcTime: 0,
  });
  return new Promise<McpApproval>((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener('abort', () => reject(signal.reason as Error));
    observer.subscribe(({ data, error }) => {
      if (error && [401, 403, 404].includes(problemOf(error)?.status ?? 0)) reject(error);
      else if (data?.status === 'pending') onPending(data);
      else if (data) resolve(data);
    });
  }).finally(() => observer.destroy());
}

/** Why the call must not be repeated now that its request has ended. Undefined if it should be. */
export function whyNotRun({ status, reason, decidedBy }: McpApproval): string | undefined {
  if (status === 'rejected')
    return `${decidedBy} rejected this call.${reason ? ` The reason given: ${reason}` : ''}`;
  if (status === 'withdrawn') return 'The request was withdrawn, so the call was not made.';
  if (status === 'used')
    return 'It was approved, and an identical call of yours has used that approval.';
  // A request that the catalog closed early, as for a new rule, has a reason that no person gave.
  // Repeating its call runs it, asks again, or says why it cannot run.
  const hasRunOut = status === 'expired' && (!reason || decidedBy !== null);
  return hasRunOut ? 'The request has expired, so the call was not made.' : undefined;
}
