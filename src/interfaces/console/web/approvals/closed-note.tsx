import { useQuery } from '@tanstack/preact-query';
import type { McpApproval } from '../../../../calls/approvals/approval';
import { request } from '../api/client';
import { StateBadge } from '../ui/badge';
import { ExactText } from '../ui/exact-text';
import { STATUSES } from './statuses';

/** What became of a request that has left the inbox. */
export function ClosedNote({ id }: { id: string }) {
  // Its query key is not under `approvals`, or every event would cost a request for each closed card.
  const { data, isPending } = useQuery({
    queryKey: ['closed-approval', id],
    queryFn: ({ signal }) => request<McpApproval>('GET', `approvals/${id}`, { signal }),
    gcTime: 0,
  });
  if (isPending) return null;
  if (!data || data.status === 'pending') return <>This card is out of date.</>;
  const { status, decidedBy, reason } = data;
  const isDecided = decidedBy && status !== 'expired' && status !== 'withdrawn';
  return (
    <>
      <StateBadge look={STATUSES[status]} />
      {isDecided && (
        <span>
          by <ExactText text={decidedBy} />
        </span>
      )}
      {status === 'expired' && !decidedBy && <span>{reason}</span>}
    </>
  );
}
