import { KeyRound, Plus } from 'lucide-preact';
import { useState } from 'preact/hooks';
import type { CreatedApiKey, ListedApiKey } from '../../../../standalone/access/api-key';
import { request } from '../api/client';
import { useAction, useApi } from '../api/queries';
import { ClientSetup } from '../toolsets/client-setup';
import { Badge, StateBadge } from '../ui/badge';
import { ConfirmButton } from '../ui/confirm-button';
import { DialogButton } from '../ui/dialog-button';
import { Empty } from '../ui/empty';
import { Page } from '../ui/page';
import { SearchableTable } from '../ui/searchable-table';
import { SecretDialog } from '../ui/secret-dialog';
import type { Column } from '../ui/table';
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
  const [created, setCreated] = useState<CreatedApiKey>();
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
      <SearchableTable
        query={keys}
        columns={COLUMNS}
        searchLabel="Search keys"
        textsOf={(key) => [key.description, key.endsWith, key.userId, key.role, key.toolset]}
        none={none}
      />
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
