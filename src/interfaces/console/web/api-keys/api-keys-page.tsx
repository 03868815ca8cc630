import { KeyRound, Plus } from 'lucide-preact';
import { useState } from 'preact/hooks';
import type { CreatedApiKey, ListedApiKey } from '../../../../standalone/access/api-key';
import { request } from '../api/client';
import { useAction, useApi } from '../api/queries';
import { useFilters } from '../shell/router';
import { ClientSetup } from '../toolsets/client-setup';
import { Badge, StateBadge } from '../ui/badge';
import { Card } from '../ui/card';
import { ConfirmButton } from '../ui/confirm-button';
import { DialogButton } from '../ui/dialog-button';
import { Empty, NoMatch } from '../ui/empty';
import { SearchBox } from '../ui/filters';
import { matches } from '../ui/format';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { SecretDialog } from '../ui/secret-dialog';
import { type Column, LongTable } from '../ui/table';
import { RelativeTime } from '../ui/time';
import { toast } from '../ui/toasts';
import { ApiKeyDialog } from './api-key-dialog';

const COLUMNS: Column<ListedApiKey>[] = [
  {
    title: 'Key',
    kind: 'main',
    cell: ({ description, endsWith, userId, groups }) => (
      <>
        <p>
          <span class="name">{description}</span> <code>mcpc_…{endsWith}</code>
        </p>
        <p class="muted small">
          Acts as {userId}
          {groups.length > 0 && `, in ${groups.join(', ')}`}
        </p>
      </>
    ),
  },
  { title: 'Role', cell: ({ role }) => role },
  { title: 'Toolset', cell: ({ toolset }) => toolset ?? 'Whole catalog' },
  { title: 'Created', cell: ({ createdAt }) => <RelativeTime at={createdAt} /> },
  {
    title: 'State',
    cell: ({ revokedAt }) => (
      <StateBadge look={revokedAt ? ['Revoked', 'neutral'] : ['Active', 'success']} />
    ),
  },
  { title: 'Actions', kind: 'actions', cell: (key) => !key.revokedAt && <Revoke apiKey={key} /> },
];

export function ApiKeysPage() {
  const keys = useApi<ListedApiKey[]>('api-keys');
  const { filters, bind } = useFilters();
  const [created, setCreated] = useState<CreatedApiKey>();
  const isFound = ({ description, endsWith, userId, role, toolset }: ListedApiKey) =>
    matches(filters.q, description, endsWith, userId, role, toolset);
  const add = (
    <DialogButton label="New API key" variant="primary" icon={Plus}>
      {(close) => <ApiKeyDialog onCreated={setCreated} onClose={close} />}
    </DialogButton>
  );
  const none = <Empty icon={KeyRound} title="No API keys yet" />;
  return (
    <Page
      title="API keys"
      description="What agents and MCP clients sign in with. A key works until it is revoked."
      actions={add}
    >
      <div class="filters">
        <SearchBox label="Search keys" {...bind('q')} />
      </div>
      <Card flush>
        <Loaded query={keys}>
          {(all) => (
            <LongTable
              columns={COLUMNS}
              rows={all.filter(isFound)}
              keyOf={({ id }) => id}
              empty={all.length > 0 ? <NoMatch /> : none}
            />
          )}
        </Loaded>
      </Card>
      {created && (
        <SecretDialog
          title="Your new API key"
          secret={created.key}
          onClose={() => setCreated(undefined)}
        >
          <ClientSetup toolset={created.toolset ?? undefined} />
        </SecretDialog>
      )}
    </Page>
  );
}

function Revoke({ apiKey: { id, endsWith, description, isCurrent } }: { apiKey: ListedApiKey }) {
  const name = `the key …${endsWith}${description ? ` (${description})` : ''}`;
  const revoke = useAction(() => request('DELETE', `api-keys/${id}`), {
    changes: ['api-keys'],
    onSuccess: () => toast(`Revoked ${name}.`),
  });
  if (isCurrent) return <Badge tone="info">Your sign-in</Badge>;
  return (
    <ConfirmButton
      variant="quiet"
      label="Revoke"
      question={`Revoke ${name}?`}
      busy={revoke.isPending}
      onConfirm={() => revoke.mutate()}
    >
      It stops working at once, and its open requests are cut off. This cannot be undone.
    </ConfirmButton>
  );
}
