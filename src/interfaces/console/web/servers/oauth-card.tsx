import { KeyRound } from 'lucide-preact';
import type { McpOAuthStatus } from '../../../../registry/credentials/oauth/mcp-oauth.service';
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
import { Notice } from '../ui/notice';
import { RelativeTime } from '../ui/time';
import { kindOf, routeOf } from './server-routes';
import { SERVER_ROUTES } from './server-state';
import { SignInNotices, useSignIn } from './sign-in-start';

export function OAuthCard({ server }: { server: McpServer }) {
  const route = `${routeOf(server)}/oauth`;
  const isMine = kindOf(server).isPersonal;
  const isOwnAccount = isMine || server.oauthGrantOwner === 'User';
  const canManage = useCan()(isOwnAccount ? 'agent' : 'admin');
  const status = useApi<McpOAuthStatus>(route);
  const { connected, connectedAt = null } = status.data ?? {};

  const start = useSignIn(server);
  const disconnect = useAction(
    async (seenAt: string | null) => {
      // A sign-in has no version, but its time tells it from a later one.
      if ((await request<McpOAuthStatus>('GET', route)).connectedAt !== seenAt)
        throw new Error(
          'Nothing was done, since the sign-in has just changed. Look at it again first.',
        );
      await request('DELETE', route);
    },
    {
      changes: SERVER_ROUTES,
      onSuccess: () => start.reset(),
    },
  );

  const actions = canManage && status.data && (
    <>
      {connected && (
        <ConfirmButton
          label="Disconnect"
          question={`Disconnect ${server.name}?`}
          busy={disconnect.isPending}
          onConfirm={() => disconnect.mutate(connectedAt)}
        >
          Its tools stop working for {isOwnAccount ? 'you' : 'everyone'} until the next sign-in.
        </ConfirmButton>
      )}
      <Button
        icon={KeyRound}
        variant={connected ? undefined : 'primary'}
        busy={start.isPending}
        onClick={() => start.mutate(connectedAt)}
      >
        {connected ? 'Sign in again' : 'Connect'}
      </Button>
    </>
  );
  const description = isMine
    ? 'Connect your own account.'
    : isOwnAccount
      ? 'Each user connects their own account.'
      : 'An admin connects one account for everyone.';
  return (
    <Card title="OAuth sign-in" description={description} actions={actions}>
      <SignInNotices start={start} connectedAt={connectedAt} />
      <Loaded query={status}>
        {(grant) => <Grant grant={grant} isConnector={!!server.connector} />}
      </Loaded>
    </Card>
  );
}

function Grant({ grant, isConnector }: { grant: McpOAuthStatus; isConnector: boolean }) {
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
          'Redirect URI': !isConnector && redirectUri && (
            <Copyable text={redirectUri} label="redirect URI" />
          ),
        }}
      />
    </>
  );
}
