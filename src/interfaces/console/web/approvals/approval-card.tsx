import type { McpApproval } from '../../../../calls/approvals/approval';
import { useCaller } from '../shell/caller';
import type { Bound } from '../ui/form';
import { whyNotApprover } from './approvers';
import { AskedCall } from './asked-call';
import { CardControls } from './card-controls';
import { ClosedNote } from './closed-note';
import { Decision } from './decision';
import { WithdrawButton } from './withdraw-button';

interface ApprovalCardProps {
  approval: McpApproval;
  isClosed?: boolean;
  /** Whether it is ticked, to be decided together with others. */
  selection?: Bound<boolean>;
}

/** Other approvers would change a card's height and buttons, so the request then gets a new card. */
export const cardIdOf = ({ id, approvers, mayDecide }: McpApproval) =>
  JSON.stringify([id, approvers, mayDecide]);

export function ApprovalCard({ approval, isClosed, selection }: ApprovalCardProps) {
  const { id, tool, userId, mayDecide } = approval;
  const caller = useCaller();
  const label = `call of ${tool} by ${userId}`;
  return (
    <article class="card card-body stack approval" aria-label={`The ${label}`} tabIndex={-1}>
      {selection && mayDecide && (
        <input
          type="checkbox"
          aria-label={`Select the ${label}`}
          checked={selection.value && !isClosed}
          disabled={isClosed}
          onChange={(event) => selection.onChange(event.currentTarget.checked)}
        />
      )}
      <AskedCall approval={approval} />
      <CardControls outcome={isClosed && <ClosedNote id={id} />}>
        {mayDecide ? (
          <Decision approval={approval} />
        ) : (
          <div class="row between">
            <p class="muted">You cannot decide this, since {whyNotApprover(caller, approval)}.</p>
            <WithdrawButton approval={approval} />
          </div>
        )}
      </CardControls>
    </article>
  );
}
