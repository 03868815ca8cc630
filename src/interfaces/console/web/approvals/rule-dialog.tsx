import { useId, useMemo, useState } from 'preact/hooks';
import type { McpApprovalRule, McpRuleCheck } from '../../../../calls/rules/rule';
import { problemOf, request } from '../api/client';
import { useAction } from '../api/queries';
import { useTools } from '../tools/tool-list';
import { type Looks, optionsOf } from '../ui/badge';
import { SelectField, Switch, TextField } from '../ui/fields';
import { useValues } from '../ui/form';
import { FormDialog } from '../ui/form-dialog';
import { matches } from '../ui/format';
import { Notice } from '../ui/notice';
import { approversOf, approversValuesOf } from './approvers';
import { ApproversField } from './approvers-field';
import type { ConditionRow } from './conditions';
import { ConditionsField, conditionsOf } from './conditions-field';
import { argumentsOf } from './tool-arguments';

const MAX_SUGGESTIONS = 100;
const HOUR = 3_600_000;
const LIFETIMES = { '1h': HOUR, '1d': 24 * HOUR, '7d': 7 * 24 * HOUR, '30d': 30 * 24 * HOUR };

export const EFFECTS: Looks<McpApprovalRule['effect']> = {
  allow: ['Allow', 'success'],
  ask: ['Ask', 'info'],
  deny: ['Deny', 'danger'],
};

const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: 'center' });

export function RuleDialog({ onClose }: { onClose: () => void }) {
  const [values, binder] = useValues({
    effect: 'allow',
    subject: 'tool' as 'tool' | 'server',
    tool: '',
    server: '',
    userId: '',
    conditions: [] as ConditionRow[],
    lifetime: '' as keyof typeof LIFETIMES | '',
    reason: '',
    approvers: approversValuesOf(),
  });
  const { subject, lifetime } = values;
  const asks = values.effect === 'ask';
  const name = values[subject].trim();
  const tools = useTools().data;
  const nameOf = (tool: { name: string; server: string | null }) =>
    (subject === 'tool' ? tool.name : tool.server) ?? '';
  const named = useMemo(
    () => tools?.filter((tool) => name && nameOf(tool).toLowerCase() === name.toLowerCase()),
    [tools, subject, name],
  );
  const known = useMemo(() => argumentsOf(named?.map((tool) => tool.inputSchema) ?? []), [named]);
  const suggestions = [...new Set(tools?.map(nameOf))].filter((it) => it && matches(name, it));
  const listId = useId();

  // Warnings, and the answer to them, hold only for the values that they were about.
  const [checked, setChecked] = useState<McpRuleCheck & { of: object; isOverruled: boolean }>();
  const check = checked?.of === values ? checked : undefined;
  const save = useAction(
    async () => {
      const body = {
        effect: values.effect,
        [subject]: named?.[0] ? nameOf(named[0]) : name,
        userId: values.userId.trim() || null,
        conditions: conditionsOf(values.conditions, known),
        expiresAt: lifetime ? new Date(Date.now() + LIFETIMES[lifetime]) : null,
        reason: values.reason || null,
        approvers: asks ? approversOf(values.approvers) : undefined,
      };
      if (!check?.isOverruled) {
        const { warnings } = await request<McpRuleCheck>('POST', 'approval-rules/check', { body });
        if (warnings.length > 0) return setChecked({ warnings, of: values, isOverruled: false });
      }
      await request('POST', 'approval-rules', { body });
      onClose();
    },
    { changes: ['approval-rules'], showsError: true },
  );
  const bind = binder(save.error);
  return (
    <FormDialog title="New rule" save={save} onClose={onClose}>
      <div class="columns">
        <SelectField label="Effect" options={optionsOf(EFFECTS)} {...bind('effect')} />
        <SelectField
          label="Applies to"
          options={{ tool: 'One tool', server: 'A whole server' }}
          {...bind('subject')}
        />
      </div>
      <TextField
        label={subject === 'tool' ? 'Tool' : 'Server'}
        required
        mono
        placeholder={subject === 'tool' ? 'github_create_issue' : 'github'}
        list={listId}
        hint={
          name &&
          named?.length === 0 &&
          `You have no ${subject} of this name, so its arguments cannot be listed. Check the spelling.`
        }
        {...bind(subject)}
      />
      <datalist id={listId}>
        {suggestions.slice(0, MAX_SUGGESTIONS).map((it) => (
          <option key={it} value={it} />
        ))}
      </datalist>
      <div class="columns">
        <TextField label="User" placeholder="Everyone" {...bind('userId')} />
        <SelectField
          label="Ends"
          options={{
            '': 'Never',
            '1h': 'In an hour',
            '1d': 'In a day',
            '7d': 'In 7 days',
            '30d': 'In 30 days',
          }}
          {...bind('lifetime')}
        />
      </div>
      <ConditionsField
        known={known}
        problems={problemOf(save.error)?.errors}
        {...bind('conditions')}
      />
      {asks && (
        <ApproversField
          hint="Whoever decides must also meet what the server and other ask rules demand."
          {...bind('approvers')}
        />
      )}
      <TextField label="Reason" hint="A denied caller is told it." {...bind('reason')} />
      {check && (
        <div ref={reveal} class="stack">
          <Notice tone="warning" title="Not saved: this rule may not do what you mean">
            {check.warnings.map((warning) => (
              <p key={warning}>{warning}</p>
            ))}
          </Notice>
          <Switch
            label="It is right as it is"
            value={check.isOverruled}
            onChange={(isOverruled) => setChecked({ ...check, isOverruled })}
          />
        </div>
      )}
    </FormDialog>
  );
}
