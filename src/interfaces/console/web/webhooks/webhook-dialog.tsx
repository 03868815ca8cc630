import type { McpSavedWebhook, McpWebhook } from '../../../webhooks/webhook';
import { refusal, request, unlessChanged } from '../api/client';
import { useAction } from '../api/queries';
import { useEdited } from '../ui/edited';
import { ListField, Switch, TextField } from '../ui/fields';
import { checkedName } from '../ui/form';
import { splitList } from '../ui/format';
import { NamedDialog } from '../ui/named-dialog';
import { toast } from '../ui/toasts';

const valuesOf = (webhook?: McpWebhook) => ({
  name: webhook?.name ?? '',
  url: '',
  events: webhook?.events.join('\n') ?? 'approval.*',
  enabled: webhook?.enabled ?? true,
});

function saveWebhook(values: ReturnType<typeof valuesOf>, stored?: McpWebhook) {
  const name = checkedName(values.name, 64);
  const events = splitList(values.events);
  if (events.length === 0) throw refusal([{ field: 'events', message: 'name at least one event' }]);
  return request<McpSavedWebhook>('PUT', `webhooks/${name}`, {
    headers: unlessChanged(stored),
    body: { url: values.url.trim() || undefined, events, enabled: values.enabled },
  });
}

interface WebhookDialogProps {
  latest?: McpWebhook;
  onSaved: (webhook: McpSavedWebhook) => void;
  onClose: () => void;
}

export function WebhookDialog({ latest, onSaved, onClose }: WebhookDialogProps) {
  const edited = useEdited(latest, valuesOf);
  const { stored, values } = edited;
  const save = useAction(() => saveWebhook(values, stored), {
    changes: ['webhooks'],
    showsError: true,
    onSuccess: (saved) => {
      toast(`Saved ${saved.name}.`);
      onClose();
      onSaved(saved);
    },
  });
  const bind = edited.binder(save.error);
  return (
    <NamedDialog
      noun="webhook"
      placeholder="chat"
      name={bind('name')}
      {...{ edited, save, onClose }}
    >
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
    </NamedDialog>
  );
}
