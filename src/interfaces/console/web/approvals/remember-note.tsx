import type { McpApproval } from '../../../../calls/approvals/approval';
import type { McpApprovalRule } from '../../../../calls/rules/rule';
import { useApi } from '../api/queries';
import { ExactText } from '../ui/exact-text';
import { Notice } from '../ui/notice';
import { describeCondition } from './conditions';

const MAX_NAMED = 3;

const isSameName = (one: string | null, other: string | null) =>
  one !== null && one.toLowerCase() === other?.toLowerCase();

/** What remembering a decision does, and where an ask rule leaves it without effect. */
export function RememberNote(props: { approval: McpApproval; isForEveryone: boolean }) {
  const { tool, server, userId, askReason } = props.approval;
  const asking = (useApi<McpApprovalRule[]>('approval-rules').data ?? []).filter(
    (rule) =>
      rule.effect === 'ask' &&
      rule.state !== 'expired' &&
      (isSameName(rule.tool, tool) || isSameName(rule.server, server)) &&
      (rule.userId ?? userId) === userId,
  );
  const always = asking.find(({ conditions }) => conditions.length === 0);
  if (always) {
    const whose = props.isForEveryone && always.userId !== null ? ' for this user' : '';
    return (
      <Notice tone="warning" title={`Remembering an approval would change nothing${whose}`}>
        An <a href="#/approvals/rules">ask rule</a> covers every such call, and ask wins over allow.
        A remembered rejection does deny them.
      </Notice>
    );
  }
  return (
    <Notice tone={asking.length > 0 || askReason ? 'warning' : 'info'}>
      Your decision becomes a rule for this tool, whatever its arguments.
      {asking.slice(0, MAX_NAMED).map(({ id, conditions }) => (
        <p key={id}>
          An ask rule will still hold calls where{' '}
          <ExactText text={conditions.map(describeCondition).join(' and ')} />.
        </p>
      ))}
      {askReason && (
        <p>This application's policy asked about this call, and no rule stops it from asking.</p>
      )}
    </Notice>
  );
}
