import type { McpToolset } from '../../../../calls/restrictions/toolset';
import { request, unlessChanged } from '../api/client';
import { useAction } from '../api/queries';
import { useFeatures } from '../shell/features';
import { useConfirmation } from '../ui/confirm-dialog';
import { useEdited } from '../ui/edited';
import { ListField, TextField } from '../ui/fields';
import { checkedName } from '../ui/form';
import { splitList } from '../ui/format';
import { NamedDialog } from '../ui/named-dialog';
import { nameReuseWarning } from './old-name';
import { ToolPicker } from './tool-picker';

const valuesOf = (toolset?: McpToolset) => ({
  name: toolset?.name ?? '',
  description: toolset?.description ?? '',
  tools: toolset?.tools.join('\n') ?? '',
  mcpResourceUris: toolset?.mcpResourceUris.join('\n') ?? '',
});

interface ToolsetDialogProps {
  latest?: McpToolset;
  /** The names that are taken. */
  names: string[];
  onClose: () => void;
}

export function ToolsetDialog({ latest, names, onClose }: ToolsetDialogProps) {
  const edited = useEdited(latest, valuesOf);
  const { stored, values } = edited;
  const { apiKeys } = useFeatures();
  const { dialog, confirms } = useConfirmation();
  const save = useAction(
    async () => {
      const name = checkedName(values.name, 64);
      const warning = !stored && !names.includes(name) && (await nameReuseWarning(name, apiKeys));
      const question = {
        question: `Reuse the name ${name}?`,
        label: 'Save anyway',
        children: warning,
      };
      if (warning && !(await confirms(question))) return;
      // A URI may hold a comma, so only lines separate them.
      const mcpResourceUris = values.mcpResourceUris.split('\n').filter((line) => line.trim());
      const body = { ...values, tools: splitList(values.tools), mcpResourceUris };
      await request('PUT', `toolsets/${name}`, { headers: unlessChanged(stored), body });
      onClose();
    },
    { changes: ['toolsets'], showsError: true },
  );
  const bind = edited.binder(save.error);
  return (
    <>
      <NamedDialog
        noun="toolset"
        placeholder="support-agent"
        name={bind('name')}
        {...{ edited, save, onClose }}
      >
        <TextField label="Description" rows={1} {...bind('description')} />
        <ToolPicker {...bind('tools')} />
        <ListField
          label="Resources"
          placeholder="docs:file:///handbook.md"
          hint="One server:uri a line, the most important first."
          {...bind('mcpResourceUris')}
        />
      </NamedDialog>
      {dialog}
    </>
  );
}
