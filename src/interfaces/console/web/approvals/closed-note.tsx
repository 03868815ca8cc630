import { useQuery } from '@tanstack/preact-query';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { McpApproval } from '../../../../calls/approvals/approval';
import { request } from '../api/client';
import { StateBadge } from '../ui/badge';
import { STATUSES } from './statuses';

/** Lies over a card's hidden controls, takes the focus from them, and says what became of the request. */
export function ClosedNote({ id }: { id: string }) {
  // It has a key of its own, or every event would cost a request for each closed card.
  const { data, isPending } = useQuery({
    queryKey: ['closed-approval', id],
    queryFn: ({ signal }) => request<McpApproval>('GET', `approvals/${id}`, { signal }),
    gcTime: 0,
  });
  const note = useRef<HTMLParagraphElement>(null);
  useLayoutEffect(() => {
    if (note.current?.parentElement?.contains(document.activeElement))
      note.current.focus({ preventScroll: true });
  }, []);
  const isKnown = data && data.status !== 'pending';
  return (
    <p ref={note} class="closed-note muted small" role="status" tabIndex={-1}>
      {isKnown && <StateBadge look={STATUSES[data.status]} />}
      {isKnown && data.decidedBy && !['expired', 'withdrawn'].includes(data.status) && (
        <span class="clamp">by {data.decidedBy}</span>
      )}
      {!isKnown && !isPending && 'This card is out of date.'}
    </p>
  );
}
