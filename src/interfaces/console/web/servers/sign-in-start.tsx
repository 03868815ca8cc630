import { KeyRound } from 'lucide-preact';
import type { McpOAuthStart } from '../../../../registry/credentials/oauth/sign-in/sign-in-starter';
import { request } from '../api/client';
import { useAction } from '../api/queries';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';
import { OutsideLink, isWebUrl } from '../ui/outside-link';
import { inFormTerms } from './form-terms';
import { type ServerName, routeOf } from './server-routes';

/**
 * Opens the service's sign-in page in a new tab. The action's input is the time of the present
 * sign-in, or null, by which `SignInNotices` can tell when the new one has been made.
 */
export function useSignIn(server: ServerName) {
  return useAction(
    async (replaces: string | null) => {
      const route = `${routeOf(server)}/oauth/start`;
      const { authorizationUri } = await request<McpOAuthStart>('POST', route);
      if (isWebUrl(authorizationUri)) open(authorizationUri, '_blank', 'noopener');
      return { authorizationUri, replaces };
    },
    { showsError: true },
  );
}

/** For a server that waits for a sign-in. */
export function SignInButton({ start }: { start: ReturnType<typeof useSignIn> }) {
  return (
    <Button
      variant="primary"
      icon={KeyRound}
      busy={start.isPending}
      onClick={() => start.mutate(null)}
    >
      Sign in
    </Button>
  );
}

interface SignInNoticesProps {
  start: ReturnType<typeof useSignIn>;
  connectedAt?: string | null;
}

export function SignInNotices({ start, connectedAt = null }: SignInNoticesProps) {
  return (
    <>
      {start.error && (
        <Notice tone="danger" title="The sign-in could not start">
          {inFormTerms(start.error.message)}
        </Notice>
      )}
      {start.data?.replaces === connectedAt && (
        <Notice tone="info" title="Finish signing in in the new tab">
          If none opened,{' '}
          <OutsideLink href={start.data.authorizationUri}>open the sign-in page</OutsideLink>.
        </Notice>
      )}
    </>
  );
}
