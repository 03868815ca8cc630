import { ListField, SelectField } from '../ui/fields';
import type { Bound } from '../ui/form';
import { APPROVER_CHOICES, type ApproversValues } from './approvers';

export function ApproversField(props: Bound<ApproversValues> & { hint: string }) {
  const { value, onChange, error, hint } = props;
  const hasGroups = value.who === 'groups';
  return (
    <>
      <SelectField
        label="Who approves"
        hint={hint}
        options={APPROVER_CHOICES}
        value={value.who}
        onChange={(who) => onChange({ ...value, who })}
        error={hasGroups ? undefined : error}
      />
      {hasGroups && (
        <ListField
          label="Groups that approve"
          hint="One a line. Letter case counts. A member may approve their own call, and an admin who is no member may approve none."
          value={value.groups}
          onChange={(groups) => onChange({ ...value, groups })}
          error={error}
        />
      )}
    </>
  );
}
