import { Check, X } from 'lucide-preact';
import type { McpApproval } from '../../../../calls/approvals/approval';
import { request } from '../api/client';
import { useAction } from '../api/queries';
import { useCan } from '../shell/caller';
import { Button } from '../ui/button';
import { Select } from '../ui/fields';
import { useValues } from '../ui/form';
import { Notice } from '../ui/notice';
import { toast } from '../ui/toasts';
import { WithdrawButton } from './withdraw-button';

const SCOPES = {
  once: 'This call only',
  user: 'Remember for this user',
  everyone: 'Remember for everyone',
};

/** The controls of someone who may decide this approval. */
export function Decision({ approval }: { approval: McpApproval }) {
  const { id, tool } = approval;
  const [{ reason, scope }, binder] = useValues({
    reason: '',
    scope: 'once' as keyof typeof SCOPES,
  });
  const bind = binder();
  const decide = useAction(
    (approved: boolean) => {
      const remember = scope !== 'once' && { everyUser: scope === 'everyone' };
      return request('POST', `approvals/${id}/decide`, {
        body: { approved, reason: reason || null, remember },
      });
    },
    {
      changes: ['approvals', 'approval-rules'],
      onSuccess: (_, approved) =>
        toast(`${approved ? 'Approved' : 'Rejected'} the call of ${tool}.`),
    },
  );
  const isSending = (approved: boolean) => decide.isPending && decide.variables === approved;
  return (
    <>
      {scope !== 'once' && (
        <Notice tone="info">
          Your decision becomes a rule for this tool, whatever its arguments.
        </Notice>
      )}
      <div class="decision">
        <input
          aria-label="Reason"
          placeholder="Reason (optional)"
          value={reason}
          onInput={(event) => bind('reason').onChange(event.currentTarget.value)}
        />
        {useCan()('admin') && (
          <Select options={SCOPES} {...bind('scope')} control={{ 'aria-label': 'Applies to' }} />
        )}
        <div class="row end">
          <WithdrawButton approval={approval} />
          <Button icon={X} busy={isSending(false)} onClick={() => decide.mutate(false)}>
            Reject
          </Button>
          <Button
            variant="primary"
            icon={Check}
            busy={isSending(true)}
            onClick={() => decide.mutate(true)}
          >
            Approve
          </Button>
        </div>
      </div>
    </>
  );
}
