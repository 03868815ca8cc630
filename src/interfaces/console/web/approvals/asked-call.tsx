import { useMemo } from 'preact/hooks';
import type { McpApproval } from '../../../../calls/approvals/approval';
import { ExactText, JsonBlock } from '../ui/exact-text';
import { Facts } from '../ui/facts';
import { Notice } from '../ui/notice';
import { hasInvisible } from '../ui/text-pieces';
import { RelativeTime } from '../ui/time';
import { describeApprovers } from './approvers';
import { Differences } from './differences';

const exact = (text?: string | null) => text && <ExactText text={text} />;

/** All that an approver needs to read about a call. Nothing in it changes its height later. */
export function AskedCall({ approval }: { approval: McpApproval }) {
  const { tool, userId, server, context, toolDescription } = approval;
  const hidesText = useMemo(
    () => hasInvisible(JSON.stringify([approval.arguments, approval._meta])),
    [approval],
  );
  return (
    <>
      <div class="asked">
        <h2>
          <a class="name" href={`#/tools/${tool}`}>
            {tool}
          </a>
        </h2>
        <p class="muted small">
          Asked by <strong>{exact(userId)}</strong>,{' '}
          {server ? `to run on ${server}` : 'to run in code'}
        </p>
        <p class="muted small times">
          <RelativeTime at={approval.createdAt} /> · expires{' '}
          <RelativeTime at={approval.expiresAt} />
        </p>
      </div>
      {approval.toolChanges.length > 0 && (
        <Notice tone="warning" title="This tool has changed since it was last approved">
          <Differences diff={approval.toolChanges} />
        </Notice>
      )}
      {hidesText && (
        <Notice tone="warning">
          These arguments hold invisible characters, shown here by their code points.
        </Notice>
      )}
      <JsonBlock value={approval.arguments} exact />
      <Facts
        facts={{
          'Also sent, as _meta': approval._meta && <JsonBlock value={approval._meta} exact />,
          'The tool says': toolDescription && (
            <p class="prose description" tabIndex={0}>
              {exact(toolDescription)}
            </p>
          ),
          'Why it asks': exact(approval.askReason),
          'Who decides': describeApprovers(approval.approvers),
          Agent: exact(context.agentId),
          Run: exact(context.runId),
        }}
      />
    </>
  );
}
