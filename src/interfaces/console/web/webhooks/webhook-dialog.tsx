import type { McpSavedWebhook, McpWebhook } from '../../../webhooks/webhook';
import { refusal, request } from '../api/client';
import { useAction } from '../api/queries';
import { changedFields } from '../servers/edited-server';
import { ListField, Switch, TextField } from '../ui/fields';
import { useValues } from '../ui/form';
import { FormDialog } from '../ui/form-dialog';
import { splitList } from '../ui/format';
import { toast } from '../ui/toasts';

const valuesOf = (webhook?: McpWebhook) => ({
  name: webhook?.name ?? '',
  url: '',
  events: webhook?.events.join('\n') ?? 'approval.*',
  enabled: webhook?.enabled ?? true,
});

const refuse = (field: string, message: string) => refusal([{ field, message }]);

/**
 * The route has no preconditions, so this looks first: a new webhook must not replace one of its
 * name, and an edit changes only the fields that were changed in the form.
 */
async function saveWebhook(values: ReturnType<typeof valuesOf>, stored?: McpWebhook) {
  const name = values.name.trim();
  if (!/^[\w-]{1,64}$/.test(name)) throw refuse('name', 'must be 1 to 64 letters, digits, _ or -');
  const latest = (await request<McpWebhook[]>('GET', 'webhooks')).find((it) => it.name === name);
  if (latest && !stored) throw refuse('name', 'a webhook of this name already exists');
  if (stored && !latest) throw new Error('Someone has deleted this webhook, so nothing was saved.');
  const merged = { ...valuesOf(latest), ...changedFields(valuesOf(stored), values) };
  const events = splitList(merged.events);
  if (events.length === 0) throw refuse('events', 'name at least one event');
  return request<McpSavedWebhook>('PUT', `webhooks/${name}`, {
    body: { url: merged.url.trim() || undefined, events, enabled: merged.enabled },
  });
}

interface WebhookDialogProps {
  stored?: McpWebhook;
  onSaved: (webhook: McpSavedWebhook) => void;
  onClose: () => void;
}

export function WebhookDialog({ stored, onSaved, onClose }: WebhookDialogProps) {
  const [values, binder] = useValues(valuesOf(stored));
  const save = useAction(() => saveWebhook(values, stored), {
    changes: ['webhooks'],
    showsError: true,
    onSuccess: (saved) => {
      toast(`Saved ${saved.name}.`);
      onClose();
      onSaved(saved);
    },
  });
  const bind = binder(save.error);
  return (
    <FormDialog
      title={stored ? `Edit ${stored.name}` : 'New webhook'}
      save={save}
      onClose={onClose}
    >
      {!stored && <TextField label="Name" required placeholder="chat" {...bind('name')} />}
      <TextField
        label="URL"
        required={!stored}
        mono
        placeholder={stored ? undefined : 'https://hooks.example.com/mcp'}
        hint={
          stored
            ? `Leave it empty to keep the one at ${stored.origin}. A new one also gets the events that wait.`
            : 'It may hold a token, so only its host is shown afterwards.'
        }
        {...bind('url')}
      />
      <ListField
        label="Events"
        required
        rows={3}
        hint="One a line, such as approval.requested, approval.*, call.finished or audit.*. A lone * is all."
        {...bind('events')}
      />
      <Switch label="Enabled" hint="While it is off, events wait." {...bind('enabled')} />
    </FormDialog>
  );
}
