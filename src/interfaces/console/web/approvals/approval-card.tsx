import type { McpApproval } from '../../../../calls/approvals/approval';
import { useCaller } from '../shell/caller';
import { ExactText, JsonBlock, hasInvisible } from '../ui/exact-text';
import { Facts } from '../ui/facts';
import { Notice } from '../ui/notice';
import { RelativeTime } from '../ui/time';
import { describeApprovers, whyNotApprover } from './approvers';
import { ClosedNote } from './closed-note';
import { Decision } from './decision';
import { Differences } from './differences';
import { WithdrawButton } from './withdraw-button';

const exact = (text?: string | null) => text && <ExactText text={text} />;

/** A closed card keeps its size, so that the cards below it stay where they are. */
export function ApprovalCard({
  approval,
  isClosed,
}: {
  approval: McpApproval;
  isClosed?: boolean;
}) {
  const { id, tool, userId, server, context } = approval;
  const caller = useCaller();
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
      <Facts
        facts={{
          'Why it asks': exact(approval.askReason),
          'Who decides': describeApprovers(approval.approvers),
          Agent: exact(context.agentId),
          Run: exact(context.runId),
        }}
      />
      <footer class={`card-controls ${isClosed ? 'closed' : ''}`}>
        <div class="stack">
          {approval.mayDecide ? (
            <Decision approval={approval} />
          ) : (
            <div class="row between">
              <p class="muted">You cannot decide this, since {whyNotApprover(caller, approval)}.</p>
              <WithdrawButton approval={approval} />
            </div>
          )}
        </div>
        {isClosed && <ClosedNote id={id} />}
      </footer>
    </article>
  );
}
