import { KeyRound, Pencil, Send } from 'lucide-preact';
import type {
  McpSavedWebhook,
  McpWebhook,
  McpWebhookStatus,
  McpWebhookTest,
} from '../../../webhooks/webhook';
import { ifMatch, request } from '../api/client';
import { useAction } from '../api/queries';
import { type Looks, StateBadge } from '../ui/badge';
import { Button } from '../ui/button';
import { Chips } from '../ui/chips';
import { ConfirmButton, DeleteButton } from '../ui/confirm-button';
import { Facts } from '../ui/facts';
import { formatDuration, plural } from '../ui/format';
import { Notice } from '../ui/notice';
import { RelativeTime, Timestamp } from '../ui/time';
import { toast } from '../ui/toasts';

const STATES: Looks<McpWebhookStatus['state']> = {
  idle: ['Nothing sent yet', 'neutral'],
  ok: ['Delivering', 'success'],
  failing: ['Failing', 'danger'],
  disabled: ['Disabled', 'neutral'],
};

interface WebhookCardProps {
  webhook: McpWebhook;
  onEdit: () => void;
  onRotated: (webhook: McpSavedWebhook) => void;
}

export function WebhookCard(props: WebhookCardProps) {
  const { name, origin, events, status } = props.webhook;
  const { lastSuccessAt, lastError, lastErrorAt, oldestPendingAt, nextAttemptAt } = status;
  return (
    <article class="card card-body stack" aria-label={`Webhook ${name}`}>
      <header class="row between">
        <h2>{name}</h2>
        <StateBadge look={STATES[status.state]} />
      </header>
      <Facts
        facts={{
          'Posts to': <code>{origin}</code>,
          Events: <Chips items={events} />,
          'Last delivery': lastSuccessAt ? <RelativeTime at={lastSuccessAt} /> : 'Never',
          'Last error': lastErrorAt && (
            <>
              {lastError} (<RelativeTime at={lastErrorAt} />)
            </>
          ),
          Waiting: oldestPendingAt && (
            <>
              At least {plural(status.pending, 'event')}, since <Timestamp at={oldestPendingAt} />
            </>
          ),
          'Next attempt': nextAttemptAt && <Timestamp at={nextAttemptAt} />,
          'Given up': status.givenUp > 0 && plural(status.givenUp, 'event'),
        }}
      />
      {status.overtakenAt && (
        <Notice tone="warning" title="It may have missed events">
          Part of the record was deleted for its age before this webhook reached it. That was found
          on <Timestamp at={status.overtakenAt} />.
        </Notice>
      )}
      <Actions {...props} />
    </article>
  );
}

/** Cards grow as their states change, so each action asks first, and names its webhook. */
function Actions({ webhook, onEdit, onRotated }: WebhookCardProps) {
  const { name, origin } = webhook;
  const route = `webhooks/${name}`;
  const changes = ['webhooks'];
  const test = useAction(() => request<McpWebhookTest>('POST', `${route}/test`), {
    onSuccess: ({ delivered, error, durationMs }) =>
      delivered
        ? toast(`Delivered a test event to ${name} in ${formatDuration(durationMs)}.`)
        : toast(`The test of ${name} failed. ${error}`, 'danger'),
  });
  const rotate = useAction(
    (seen: McpWebhook) =>
      request<McpSavedWebhook>('POST', `${route}/rotate-secret`, { headers: ifMatch(seen) }),
    {
      changes,
      onSuccess: onRotated,
    },
  );
  const remove = useAction(
    (seen: McpWebhook) => request('DELETE', route, { headers: ifMatch(seen) }),
    { changes },
  );
  return (
    <footer class="row end">
      <DeleteButton name={name} busy={remove.isPending} onConfirm={() => remove.mutate(webhook)}>
        The events that wait for it are not delivered.
      </DeleteButton>
      <ConfirmButton
        icon={KeyRound}
        label="Replace secret"
        question={`Replace the secret of ${name}?`}
        busy={rotate.isPending}
        onConfirm={() => rotate.mutate(webhook)}
      >
        The present secret also signs for 24 hours. Give your receiver the new one by then.
      </ConfirmButton>
      <ConfirmButton
        icon={Send}
        label="Send test"
        question={`Send a test event to ${name}?`}
        isHarmless
        busy={test.isPending}
        onConfirm={() => test.mutate()}
      >
        One event of the type webhook.test is posted to {origin} now.
      </ConfirmButton>
      <Button icon={Pencil} onClick={onEdit}>
        Edit
      </Button>
    </footer>
  );
}
