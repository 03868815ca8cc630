import { Card } from '../ui/card';
import { ListField, SelectField, Switch } from '../ui/fields';
import type { Bind } from '../ui/form';
import { SESSION_SCOPES, type ServerValues } from './server-values';

export function PolicyFields({
  bind,
  allowsNone,
}: {
  bind: Bind<ServerValues>;
  allowsNone: boolean;
}) {
  return (
    <Card title="Policy">
      <Switch
        label="Require approval"
        hint="An operator approves each call, unless a rule decides it."
        {...bind('requiresApproval')}
      />
      <Switch
        label="Pin tools"
        hint="New and changed tools are held back until an admin accepts them."
        {...bind('pinTools')}
      />
      <SelectField
        label="Sessions"
        hint="Users who share a session see what the server keeps in it, such as an open page."
        options={SESSION_SCOPES}
        {...bind('sessionScope')}
      />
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
