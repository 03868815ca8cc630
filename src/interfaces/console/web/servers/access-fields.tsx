import type { McpServerAccess } from '../../../../registry/servers/server-definition';
import { useCaller } from '../shell/caller';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { ListField, SelectField } from '../ui/fields';
import type { Bound } from '../ui/form';
import { Notice } from '../ui/notice';
import { type AccessValues, accessOf, isNamed } from './access';

export const NOT_NAMED = 'You manage this server, but cannot use it';

export function AccessFields(props: Bound<AccessValues> & { stored?: McpServerAccess | null }) {
  const { value, onChange, error } = props;
  const caller = useCaller();
  const bind = (list: 'users' | 'groups') => ({
    value: value[list],
    onChange: (text: string) => onChange({ ...value, [list]: text }),
  });
  const addMe = () => bind('users').onChange(`${value.users.trim()}\n${caller.userId}`.trim());
  const access = accessOf(value, props.stored);
  const isEmpty = access?.users.length === 0 && access.groups.length === 0;
  return (
    <Card title="Access">
      <SelectField
        label="Who can use it"
        hint={value.isLimited && 'Others have none of its tools, and only admins see it.'}
        options={{ everyone: 'Everyone', named: 'Only these users and groups' }}
        value={value.isLimited ? 'named' : 'everyone'}
        onChange={(who) => onChange({ ...value, isLimited: who === 'named' })}
        error={error}
      />
      {value.isLimited && (
        <div class="columns">
          <ListField label="Users" hint="One id a line. Letter case counts." {...bind('users')} />
          <ListField
            label="Groups"
            hint={`One a line.${caller.groups?.length ? ` You are in ${caller.groups.join(', ')}.` : ''}`}
            {...bind('groups')}
          />
        </div>
      )}
      {!isNamed(caller, access) && (
        <Notice tone="info" title={NOT_NAMED} actions={<Button onClick={addMe}>Add me</Button>}>
          {isEmpty ? 'Nobody is named yet, so nobody can.' : 'Being an admin does not give access.'}
        </Notice>
      )}
    </Card>
  );
}
