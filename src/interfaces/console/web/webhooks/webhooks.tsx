import { Plus, Webhook } from 'lucide-preact';
import { useState } from 'preact/hooks';
import type { McpSavedWebhook, McpWebhook } from '../../../webhooks/webhook';
import { useApi } from '../api/queries';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { useEditing } from '../ui/editing';
import { Empty } from '../ui/empty';
import { Loaded } from '../ui/loaded';
import { SecretDialog } from '../ui/secret-dialog';
import { WebhookCard } from './webhook-card';
import { WebhookDialog } from './webhook-dialog';

/** No event tells of a delivery. */
const REFETCH_INTERVAL = 5000;

export function Webhooks() {
  const webhooks = useApi<McpWebhook[]>('webhooks', { refetchInterval: REFETCH_INTERVAL });
  const { form, edit } = useEditing(webhooks.data);
  const [saved, setSaved] = useState<McpSavedWebhook>();
  const cardOf = (webhook: McpWebhook) => (
    <WebhookCard
      key={webhook.name}
      webhook={webhook}
      onEdit={() => edit(webhook.name)}
      onRotated={setSaved}
    />
  );
  const none = (
    <Card flush>
      <Empty icon={Webhook} title="No webhooks yet">
        A webhook posts approvals, finished calls and changes to an address of yours.
      </Empty>
    </Card>
  );
  return (
    <>
      <div class="row end">
        <Button variant="primary" icon={Plus} onClick={() => edit()}>
          New webhook
        </Button>
      </div>
      <Loaded query={webhooks}>{(all) => (all.length > 0 ? all.map(cardOf) : none)}</Loaded>
      {form && <WebhookDialog {...form} onSaved={setSaved} />}
      {saved?.secret && (
        <SecretDialog
          title={`The signing secret of ${saved.name}`}
          secret={saved.secret}
          onClose={() => setSaved(undefined)}
        >
          <p class="muted">
            Your receiver needs it to verify requests, with any Standard Webhooks library.
          </p>
        </SecretDialog>
      )}
    </>
  );
}
