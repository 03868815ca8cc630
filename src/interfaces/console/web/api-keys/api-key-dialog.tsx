import type { McpToolset } from '../../../../calls/restrictions/toolset';
import type { McpRole } from '../../../../core/common/caller';
import type { CreatedApiKey } from '../../../../standalone/access/api-key';
import { request } from '../api/client';
import { useAction, useApi } from '../api/queries';
import { idsIn } from '../servers/access';
import { useCaller } from '../shell/caller';
import { ListField, SelectField, Switch, TextField } from '../ui/fields';
import { useValues } from '../ui/form';
import { FormDialog } from '../ui/form-dialog';

const ROLES: Record<McpRole, string> = {
  reader: 'Reader: lists tools',
  agent: 'Agent: calls tools',
  operator: 'Operator: also approves calls and sees activity',
  admin: 'Admin: also changes everything',
};

interface ApiKeyDialogProps {
  onCreated: (key: CreatedApiKey) => void;
  onClose: () => void;
}

export function ApiKeyDialog({ onCreated, onClose }: ApiKeyDialogProps) {
  const { userId, groups: ownGroups = [] } = useCaller();
  const toolsets = useApi<McpToolset[]>('toolsets').data ?? [];
  const [values, binder] = useValues({
    description: '',
    role: 'agent' as McpRole,
    toolset: '',
    actsAsMe: false,
    groups: '',
  });
  const save = useAction(
    () => {
      const body = {
        ...values,
        description: values.description.trim(),
        toolset: values.toolset || undefined,
        groups: idsIn(values.groups, ownGroups),
      };
      return request<CreatedApiKey>('POST', 'api-keys', { body });
    },
    {
      changes: ['api-keys'],
      showsError: true,
      onSuccess: (created) => {
        onClose();
        onCreated(created);
      },
    },
  );
  const bind = binder(save.error);
  return (
    <FormDialog title="New API key" submitLabel="Create" save={save} onClose={onClose}>
      <TextField label="What it is for" placeholder="Support agent" {...bind('description')} />
      <SelectField label="Role" options={ROLES} {...bind('role')} />
      <SelectField
        label="Toolset"
        hint="A key with a toolset reaches nothing else, and is revoked when the toolset is deleted."
        options={{
          '': 'The whole catalog',
          ...Object.fromEntries(toolsets.map(({ name }) => [name, name])),
        }}
        {...bind('toolset')}
      />
      <Switch
        label="Acts as me"
        hint={`It then uses the sign-ins and keys of ${userId}. Otherwise it gets a user of its own.`}
        {...bind('actsAsMe')}
      />
      {ownGroups.length > 0 && (
        <ListField
          label="Groups"
          hint={`One a line, of those that you are in: ${ownGroups.join(', ')}.`}
          {...bind('groups')}
        />
      )}
    </FormDialog>
  );
}
