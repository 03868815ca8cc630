import { KeyRound } from 'lucide-preact';
import type { McpOAuthStatus } from '../../../../registry/credentials/oauth/mcp-oauth.service';
import type { McpOAuthStart } from '../../../../registry/credentials/oauth/sign-in/sign-in-starter';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { request } from '../api/client';
import { useAction, useApi } from '../api/queries';
import { useCan } from '../shell/caller';
import { StateBadge } from '../ui/badge';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { ConfirmButton } from '../ui/confirm-button';
import { Copyable } from '../ui/copyable';
import { Facts } from '../ui/facts';
import { Loaded } from '../ui/loaded';
import { ErrorNotice, Notice } from '../ui/notice';
import { OutsideLink, isWebUrl } from '../ui/outside-link';
import { RelativeTime } from '../ui/time';
import { SERVER_ROUTES } from './server-state';

export function OAuthCard({ server }: { server: McpServer }) {
  const route = `mcp-servers/${server.name}/oauth`;
  const isPersonal = server.oauthGrantOwner === 'User';
  const canManage = useCan()(isPersonal ? 'agent' : 'admin');
  const status = useApi<McpOAuthStatus>(route);
  const { connected, connectedAt } = status.data ?? {};

  const start = useAction(
    async () => {
      const { authorizationUri } = await request<McpOAuthStart>('POST', `${route}/start`);
      if (isWebUrl(authorizationUri)) open(authorizationUri, '_blank', 'noopener');
      return { authorizationUri, replaces: connectedAt };
    },
    { showsError: true },
  );
  const disconnect = useAction(() => request('DELETE', route), {
    changes: SERVER_ROUTES,
    onSuccess: () => start.reset(),
  });

  const actions = canManage && status.data && (
    <>
      {connected && (
        <ConfirmButton
          label="Disconnect"
          question={`Disconnect ${server.name}?`}
          busy={disconnect.isPending}
          onConfirm={() => disconnect.mutate()}
        >
          Its tools stop working for {isPersonal ? 'you' : 'everyone'} until the next sign-in.
        </ConfirmButton>
      )}
      <Button
        icon={KeyRound}
        variant={connected ? undefined : 'primary'}
        busy={start.isPending}
        onClick={() => start.mutate()}
      >
        {connected ? 'Sign in again' : 'Connect'}
      </Button>
    </>
  );
  const description = isPersonal
    ? 'Each user connects their own account.'
    : 'An admin connects one account for everyone.';
  return (
    <Card title="OAuth sign-in" description={description} actions={actions}>
      <ErrorNotice error={start.error} title="The sign-in could not start" />
      {start.data && start.data.replaces === connectedAt && (
        <Notice tone="info" title="Finish signing in in the new tab">
          If none opened,{' '}
          <OutsideLink href={start.data.authorizationUri}>open the sign-in page</OutsideLink>.
        </Notice>
      )}
      <Loaded query={status}>{(grant) => <Grant grant={grant} />}</Loaded>
    </Card>
  );
}

function Grant({ grant }: { grant: McpOAuthStatus }) {
  const { connected, connectedAt, missingScopes, redirectUri } = grant;
  return (
    <>
      {missingScopes.length > 0 && (
        <Notice tone="warning" title="The server asks for more access">
          Sign in again to grant {missingScopes.join(', ')}.
        </Notice>
      )}
      <Facts
        facts={{
          Account: (
            <StateBadge
              look={connected ? ['Connected', 'success'] : ['Not connected', 'neutral']}
            />
          ),
          'Signed in': connectedAt && (
            <>
              <RelativeTime at={connectedAt} /> by {grant.connectedBy}
            </>
          ),
          Issuer: grant.issuer,
          Scopes: grant.scopes.join(' '),
          'Redirect URI': redirectUri && <Copyable text={redirectUri} label="redirect URI" />,
        }}
      />
    </>
  );
}
