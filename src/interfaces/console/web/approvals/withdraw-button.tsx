import type { McpApproval } from '../../../../calls/approvals/approval';
import { request } from '../api/client';
import { useAction } from '../api/queries';
import { useCaller, useCan } from '../shell/caller';
import { ConfirmButton } from '../ui/confirm-button';
import { ExactText } from '../ui/exact-text';
import { toast } from '../ui/toasts';

export async function withdraw({ id, status }: McpApproval): Promise<void> {
  // The same DELETE also lifts a rejection, and the user may not have seen that there is one by now.
  const latest = await request<McpApproval>('GET', `approvals/${id}`);
  if (latest.status === 'rejected' && status !== 'rejected')
    throw new Error('This call has been rejected meanwhile, so nothing was withdrawn.');
  await request('DELETE', `approvals/${id}`);
}

/** Takes back a request or an unused approval, or lifts a rejection, if the caller may. */
export function WithdrawButton({ approval }: { approval: McpApproval }) {
  const { status, tool, userId, expiresAt } = approval;
  const isRejection = status === 'rejected';
  const action = useAction(withdraw, {
    changes: ['approvals'],
    onSuccess: (_, seen) =>
      toast(`${seen.status === 'rejected' ? 'Lifted the rejection' : 'Withdrew the request'}.`),
  });
  const isOperator = useCan()('operator');
  const isOwn = useCaller().userId === userId;
  const isOffered = isRejection
    ? isOperator && Date.parse(expiresAt) > Date.now()
    : (isOperator || isOwn) && (status === 'pending' || status === 'approved');
  if (!isOffered) return null;
  return (
    <ConfirmButton
      variant="quiet"
      label={isRejection ? 'Lift rejection' : 'Withdraw'}
      question={isRejection ? 'Lift this rejection?' : 'Withdraw this request?'}
      busy={action.isPending}
      onConfirm={() => action.mutate(approval)}
    >
      The call of {tool} by <ExactText text={userId} /> does not run now. If it is made again, it is
      judged anew.
    </ConfirmButton>
  );
}
