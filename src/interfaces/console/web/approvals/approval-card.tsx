import { Check, X } from 'lucide-preact';
import type { McpApproval } from '../../../../calls/approvals/approval';
import { request } from '../api/client';
import { useAction } from '../api/queries';
import { useCan } from '../shell/caller';
import { Button } from '../ui/button';
import { ExactText, JsonBlock, hasInvisible } from '../ui/exact-text';
import { Select } from '../ui/fields';
import { useValues } from '../ui/form';
import { Notice } from '../ui/notice';
import { RelativeTime } from '../ui/time';
import { toast } from '../ui/toasts';
import { Differences } from './differences';

const SCOPES = {
  once: 'This call only',
  user: 'Remember for this user',
  everyone: 'Remember for everyone',
};

export function ApprovalCard({ approval }: { approval: McpApproval }) {
  const { id, tool, userId, server } = approval;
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
    <article class="card card-body stack" aria-label={`Call of ${tool} by ${userId}`}>
      <header class="row between">
        <div>
          <h2>
            <a class="name" href={`#/tools/${tool}`}>
              {tool}
            </a>
          </h2>
          <p class="muted small">
            Asked by{' '}
            <strong>
              <ExactText text={userId} />
            </strong>
            , {server ? `to run on ${server}` : 'to run in code'}
          </p>
        </div>
        <p class="muted small">
          <RelativeTime at={approval.createdAt} /> · expires{' '}
          <RelativeTime at={approval.expiresAt} />
        </p>
      </header>
      {approval.toolChanges.length > 0 && (
        <Notice tone="warning" title="This tool has changed since it was last approved">
          <Differences diff={approval.toolChanges} />
        </Notice>
      )}
      {hasInvisible(JSON.stringify(approval.arguments)) && (
        <Notice tone="warning">
          These arguments hold invisible characters, shown here by their code points.
        </Notice>
      )}
      <JsonBlock value={approval.arguments} exact />
      {scope !== 'once' && (
        <Notice tone="info">
          Your decision becomes a rule for this tool, whatever its arguments.
        </Notice>
      )}
      <footer class="decision">
        <input
          aria-label="Reason"
          placeholder="Reason (optional)"
          value={reason}
          onInput={(event) => bind('reason').onChange(event.currentTarget.value)}
        />
        {useCan()('admin') && (
          <Select options={SCOPES} {...bind('scope')} control={{ 'aria-label': 'Applies to' }} />
        )}
        <div class="row">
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
      </footer>
    </article>
  );
}
