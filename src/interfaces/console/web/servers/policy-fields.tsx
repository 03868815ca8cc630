import type { ComponentChildren } from 'preact';
import type { McpServer } from '../../../../registry/servers/server-definition';
import type { ApproversValues } from '../approvals/approvers';
import { ApproversField } from '../approvals/approvers-field';
import { Card } from '../ui/card';
import { ListField, Switch } from '../ui/fields';
import type { Bound } from '../ui/form';

/** The `Bind` of any form that has these fields. */
type BindPolicy = ((name: 'requiresApproval' | 'pinTools' | 'capturePayloads') => Bound<boolean>) &
  ((name: 'approvers') => Bound<ApproversValues>) &
  ((name: 'allowedTools' | 'blockedTools') => Bound<string>);

interface PolicyProps {
  bind: BindPolicy;
  stored?: McpServer;
  isPersonal?: boolean;
  /** Fields that only some kinds of server have. */
  children?: ComponentChildren;
}

export function PolicyFields({ bind, stored, isPersonal, children }: PolicyProps) {
  const allowsNone = stored?.allowedTools?.length === 0;
  return (
    <Card title="Policy">
      <Switch
        label="Require approval"
        hint="A person approves each call, unless a rule decides it."
        {...bind('requiresApproval')}
      />
      <ApproversField
        hint="This also holds when a rule or the application asks for approval."
        {...bind('approvers')}
      />
      <Switch
        label="Pin tools"
        hint={`New and changed tools are held back until ${isPersonal ? 'you accept' : 'an admin accepts'} them.`}
        {...bind('pinTools')}
      />
      <Switch
        label="Capture arguments and results"
        hint="The call log keeps them, encrypted and for a limited time. Only admins can read them."
        {...bind('capturePayloads')}
      />
      {children}
      <div class="columns">
        <ListField
          label="Allowed tools"
          placeholder="get_*"
          hint={`One pattern a line. ${allowsNone ? 'None is allowed now; * allows all.' : 'Empty allows all.'}`}
          {...bind('allowedTools')}
        />
        <ListField
          label="Blocked tools"
          placeholder="delete_*"
          hint="These win over the allowed ones."
          {...bind('blockedTools')}
        />
      </div>
    </Card>
  );
}
