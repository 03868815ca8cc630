import { Check, X } from 'lucide-preact';
import type { McpApproval } from '../../../../calls/approvals/approval';
import { request } from '../api/client';
import { useAction } from '../api/queries';
import { useCan } from '../shell/caller';
import { DecidingButton } from '../ui/deciding-button';
import { Select } from '../ui/fields';
import { useValues } from '../ui/form';
import { RememberNote } from './remember-note';
import { WithdrawButton } from './withdraw-button';

const SCOPES = {
  once: 'This call only',
  user: 'Remember for this user',
  everyone: 'Remember for everyone',
};

/** The controls of someone who may decide this approval. */
export function Decision({ approval }: { approval: McpApproval }) {
  const [{ reason, scope }, binder] = useValues({
    reason: '',
    scope: 'once' as keyof typeof SCOPES,
  });
  const bind = binder();
  const decide = useAction(
    (approved: boolean) => {
      const remember = scope !== 'once' && { everyUser: scope === 'everyone' };
      return request('POST', `approvals/${approval.id}/decide`, {
        body: { approved, reason: reason.trim() || null, remember },
      });
    },
    { changes: ['approvals', 'approval-rules'] },
  );
  const isSending = (approved: boolean) => decide.isPending && decide.variables === approved;
  return (
    <>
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
          <DecidingButton
            shortcut="r"
            icon={X}
            busy={isSending(false)}
            onClick={() => decide.mutate(false)}
          >
            Reject
          </DecidingButton>
          <DecidingButton
            shortcut="a"
            variant="primary"
            icon={Check}
            busy={isSending(true)}
            onClick={() => decide.mutate(true)}
          >
            Approve
          </DecidingButton>
        </div>
      </div>
      {scope !== 'once' && (
        <RememberNote approval={approval} isForEveryone={scope === 'everyone'} />
      )}
    </>
  );
}
