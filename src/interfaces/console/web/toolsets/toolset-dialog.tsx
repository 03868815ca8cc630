import type { McpToolset } from '../../../../calls/restrictions/toolset';
import { isConflict, path, request, unlessChanged } from '../api/client';
import { useAction } from '../api/queries';
import { ConflictNotice } from '../ui/conflict-notice';
import { ListField, TextField } from '../ui/fields';
import { useValues } from '../ui/form';
import { FormDialog } from '../ui/form-dialog';
import { splitList } from '../ui/format';

interface ToolsetDialogProps {
  /** The version that is being edited. */
  stored?: McpToolset;
  onReload: () => void;
  onClose: () => void;
}

export function ToolsetDialog({ stored, onReload, onClose }: ToolsetDialogProps) {
  const [values, binder] = useValues({
    name: stored?.name ?? '',
    description: stored?.description ?? '',
    tools: stored?.tools.join('\n') ?? '',
    mcpResourceUris: stored?.mcpResourceUris.join('\n') ?? '',
  });
  const save = useAction(
    async () => {
      const name = values.name.trim();
      // A URI may hold a comma, so only lines separate them.
      const mcpResourceUris = values.mcpResourceUris.split('\n').filter((line) => line.trim());
      const body = { ...values, tools: splitList(values.tools), mcpResourceUris };
      await request('PUT', path`toolsets/${name}`, { headers: unlessChanged(stored), body });
    },
    { changes: ['toolsets'], showsError: true, onSuccess: onClose },
  );
  const bind = binder(save.error);
  const isOutdated = isConflict(save.error);
  const nameError = isOutdated ? save.error?.message : bind('name').error;
  return (
    <FormDialog
      title={stored ? `Edit ${stored.name}` : 'New toolset'}
      save={{ ...save, error: stored && isOutdated ? null : save.error }}
      onClose={onClose}
    >
      {!stored && (
        <TextField
          label="Name"
          required
          placeholder="support-agent"
          {...bind('name')}
          error={nameError}
        />
      )}
      <TextField label="Description" rows={1} {...bind('description')} />
      <ListField
        label="Tools"
        rows={4}
        placeholder="github_get_*"
        hint="One name or pattern a line."
        {...bind('tools')}
      />
      <ListField
        label="Resources"
        placeholder="docs:file:///handbook.md"
        hint="One server:uri a line, the most important first."
        {...bind('mcpResourceUris')}
      />
      {stored && isOutdated && <ConflictNotice noun="toolset" onReload={onReload} />}
    </FormDialog>
  );
}
