import { useState } from 'preact/hooks';
import type { McpApproval } from '../../../../calls/approvals/approval';
import { request } from '../api/client';
import { useAction } from '../api/queries';
import { Button } from '../ui/button';
import { isShownWhole } from '../ui/exact-text';
import { plural } from '../ui/format';
import { toast } from '../ui/toasts';
import { AskedCall } from './asked-call';
import { ReviewDialog } from './review-dialog';

/** One refusal, as when a colleague was quicker, does not stop the rest. */
async function decideEach(approvals: McpApproval[], approved: boolean): Promise<void> {
  const failures: Error[] = [];
  for (const { id } of approvals) {
    await request('POST', `approvals/${id}/decide`, { body: { approved } }).catch((error: Error) =>
      failures.push(error),
    );
  }
  const done = `${approved ? 'Approved' : 'Rejected'} ${approvals.length - failures.length}`;
  const summary = `${done} of ${plural(approvals.length, 'call')}.`;
  if (failures[0]) throw new Error(`${summary} ${failures[0].message}`);
  toast(summary);
}

/** Its label has no count, which could wrap the row and move every card below. */
export function BulkDecision({
  selected,
  approved,
}: {
  selected: McpApproval[];
  approved: boolean;
}) {
  const [reviewed, setReviewed] = useState<McpApproval[]>();
  const decide = useAction((approvals: McpApproval[]) => decideEach(approvals, approved), {
    changes: ['approvals'],
  });
  const verb = approved ? 'Approve' : 'Reject';
  const review = () =>
    selected.length > 0 ? setReviewed(selected) : toast('Tick the requests first.', 'info');
  return (
    <>
      <Button paused={decide.isPending} onClick={review}>
        {verb} selected
      </Button>
      {reviewed && (
        <ReviewDialog
          verb={verb}
          noun="call"
          note="Each is decided for this call only, and without a reason, whatever its card says."
          items={reviewed}
          fits={(approval) =>
            !approved || (isShownWhole(approval.arguments) && isShownWhole(approval._meta ?? {}))
          }
          onConfirm={decide.mutate}
          onClose={() => setReviewed(undefined)}
        >
          {(approval) => <AskedCall approval={approval} />}
        </ReviewDialog>
      )}
    </>
  );
}
