import { Plus, Scale } from 'lucide-preact';
import { useState } from 'preact/hooks';
import type { McpApprovalRule } from '../../../../calls/rules/rule';
import { request } from '../api/client';
import { useAction, useApi } from '../api/queries';
import { useCan } from '../shell/caller';
import { Badge, type Looks, StateBadge, type Tone } from '../ui/badge';
import { Button } from '../ui/button';
import { ConfirmButton } from '../ui/confirm-button';
import { Empty } from '../ui/empty';
import { ExactText, UserName } from '../ui/exact-text';
import { SearchableTable } from '../ui/searchable-table';
import type { Column } from '../ui/table';
import { RelativeTime } from '../ui/time';
import { describeApprovers } from './approvers';
import { describeCondition } from './conditions';
import { EFFECTS, RuleDialog } from './rule-dialog';

const STATES: Looks<Exclude<McpApprovalRule['state'], 'outdated'>> = {
  active: ['Active', 'success'],
  dormant: ['Not in the catalog', 'neutral'],
  expired: ['Expired', 'neutral'],
};

const OUTDATED_BY = {
  tool: 'Tool has changed',
  server: 'Server connection has changed',
  connector: 'Connector demands approval',
};

function lookOf({ state, outdatedBy, warnings }: McpApprovalRule): [string, Tone] {
  if (state === 'outdated') return [OUTDATED_BY[outdatedBy ?? 'tool'], 'warning'];
  return state === 'active' && warnings.length > 0
    ? ['May match nothing', 'warning']
    : STATES[state];
}

const COLUMNS: Column<McpApprovalRule>[] = [
  {
    title: 'Effect',
    cell: ({ effect }) => <Badge tone={EFFECTS[effect][1]}>{EFFECTS[effect][0]}</Badge>,
  },
  { title: 'Calls', kind: 'main', cell: (rule) => <Terms rule={rule} /> },
  { title: 'User', cell: ({ userId }) => (userId ? <UserName id={userId} /> : 'Everyone') },
  {
    title: 'Ends',
    cell: ({ expiresAt }) => (expiresAt ? <RelativeTime at={expiresAt} /> : 'Never'),
  },
  { title: 'State', cell: (rule) => <StateBadge look={lookOf(rule)} /> },
  { title: 'Actions', kind: 'actions', cell: (rule) => <DeleteRule rule={rule} /> },
];

export function Rules() {
  const rules = useApi<McpApprovalRule[]>('approval-rules');
  const [isAdding, setAdding] = useState(false);
  const add = useCan()('admin') && (
    <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
      New rule
    </Button>
  );
  const none = (
    <Empty icon={Scale} title="No rules yet">
      A rule allows, denies or asks about calls for you. Deny wins over ask, and ask over allow.
    </Empty>
  );
  return (
    <>
      <SearchableTable
        query={rules}
        columns={COLUMNS}
        searchLabel="Search rules"
        textsOf={({ tool, server, userId, reason }) => [tool, server, userId, reason]}
        none={none}
        actions={add}
      />
      {isAdding && <RuleDialog onClose={() => setAdding(false)} />}
    </>
  );
}

function Terms({
  rule: { tool, server, conditions, reason, approvers, state, uncoveredTools, warnings },
}: {
  rule: McpApprovalRule;
}) {
  return (
    <>
      <p class="name">{tool ?? `Every tool of ${server}`}</p>
      {conditions.map(describeCondition).map((text) => (
        <p key={text} class="mono muted">
          <ExactText text={text} />
        </p>
      ))}
      {approvers && <p class="muted small">Who decides: {describeApprovers([approvers])}</p>}
      <p class="muted small">{reason}</p>
      {warnings.map((warning) => (
        <p key={warning} class="small toned warning">
          {warning}
        </p>
      ))}
      {state === 'outdated' && <p class="small toned warning">It allows nothing now.</p>}
      {state === 'active' && uncoveredTools.length > 0 && (
        <p class="small toned warning clamp">
          New or changed, so not covered: {uncoveredTools.join(', ')}
        </p>
      )}
    </>
  );
}

/** The question names the rule, since a new one may have pushed another under the pointer. */
function DeleteRule({ rule }: { rule: McpApprovalRule }) {
  const { id, effect, tool, server, userId, conditions } = rule;
  const where = conditions.map(describeCondition).join(' and ');
  const remove = useAction(() => request('DELETE', `approval-rules/${id}`), {
    changes: ['approval-rules'],
  });
  if (!useCan()('admin')) return null;
  return (
    <ConfirmButton
      variant="quiet"
      label="Delete"
      question="Delete this rule?"
      busy={remove.isPending}
      onConfirm={() => remove.mutate()}
    >
      It is the {effect} rule for {tool ?? `every tool of ${server}`}, for{' '}
      <ExactText text={`${userId ?? 'everyone'}${where && `, where ${where}`}`} />. Its calls then
      follow the other rules, and their server's policy.
    </ConfirmButton>
  );
}
