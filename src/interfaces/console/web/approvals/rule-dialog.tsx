import type { McpApprovalRule } from '../../../../calls/rules/rule';
import { request } from '../api/client';
import { useAction } from '../api/queries';
import { type Looks, optionsOf } from '../ui/badge';
import { SelectField, TextField } from '../ui/fields';
import { useValues } from '../ui/form';
import { FormDialog } from '../ui/form-dialog';
import { type Pair, PairsField, filledIn } from '../ui/pairs-field';
import { approversOf, approversValuesOf } from './approvers';
import { ApproversField } from './approvers-field';
import { conditionOf } from './conditions';

const HOUR = 3_600_000;
const LIFETIMES = { '1h': HOUR, '1d': 24 * HOUR, '7d': 7 * 24 * HOUR, '30d': 30 * 24 * HOUR };

export const EFFECTS: Looks<McpApprovalRule['effect']> = {
  allow: ['Allow', 'success'],
  ask: ['Ask', 'info'],
  deny: ['Deny', 'danger'],
};

export function RuleDialog({ onClose }: { onClose: () => void }) {
  const [values, binder] = useValues({
    effect: 'allow',
    subject: 'tool' as 'tool' | 'server',
    tool: '',
    server: '',
    userId: '',
    conditions: [] as Pair[],
    lifetime: '' as keyof typeof LIFETIMES | '',
    reason: '',
    approvers: approversValuesOf(),
  });
  const { subject, lifetime } = values;
  const asks = values.effect === 'ask';
  const save = useAction(
    () =>
      request('POST', 'approval-rules', {
        body: {
          effect: values.effect,
          [subject]: values[subject],
          userId: values.userId.trim() || null,
          conditions: filledIn(values.conditions).map(conditionOf),
          expiresAt: lifetime ? new Date(Date.now() + LIFETIMES[lifetime]) : null,
          reason: values.reason || null,
          approvers: asks ? approversOf(values.approvers) : undefined,
        },
      }),
    { changes: ['approval-rules'], showsError: true, onSuccess: onClose },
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
        {...bind(subject)}
      />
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
      <PairsField
        label="Conditions"
        hint={'All must hold. A test is a value, a list as ["a", "b"], or a range as 1..100.'}
        noun="condition"
        titles={['Argument', 'Test']}
        placeholders={['amount', '..100']}
        {...bind('conditions')}
      />
      {asks && (
        <ApproversField
          hint="Whoever decides must also meet what the server and other ask rules demand."
          {...bind('approvers')}
        />
      )}
      <TextField label="Reason" hint="A denied caller is told it." {...bind('reason')} />
    </FormDialog>
  );
}
