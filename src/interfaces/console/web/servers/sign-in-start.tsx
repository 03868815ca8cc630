import type { McpOAuthStart } from '../../../../registry/credentials/oauth/sign-in/sign-in-starter';
import { request } from '../api/client';
import { useAction } from '../api/queries';
import { Notice } from '../ui/notice';
import { OutsideLink, isWebUrl } from '../ui/outside-link';
import { inFormTerms } from './form-terms';
import { type ServerName, routeOf } from './server-routes';

/** Opens the service's sign-in page in a new tab. It takes the time of the sign-in that it replaces. */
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
