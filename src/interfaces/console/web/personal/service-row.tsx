import type { McpServer } from '../../../../registry/servers/server-definition';
import { useServerTitle } from '../connectors/connector-state';
import { YourKeyButton } from '../keys/your-key';
import { takesSignIn } from '../servers/consequences';
import { inFormTerms } from '../servers/form-terms';
import { hrefOf, kindOf } from '../servers/server-routes';
import { stateOf } from '../servers/server-state';
import { SignInButton, SignInNotices, useSignIn } from '../servers/sign-in-start';
import { useCan } from '../shell/caller';
import { StateBadge } from '../ui/badge';
import { plural } from '../ui/format';

const takesOwnSignIn = (server: McpServer) =>
  takesSignIn(server) && (server.oauthGrantOwner === 'User' || kindOf(server).isPersonal);

/** Whether a server waits for the user's own sign-in or key, and not for an admin's. */
export const awaitsUser = (server: McpServer) =>
  server.status.state === 'needs_authorization' &&
  (takesOwnSignIn(server) || server.userHeaders.length > 0);

export function ServiceRow({ server }: { server: McpServer }) {
  const { description, status } = server;
  const title = useServerTitle(server) ?? server.name;
  const start = useSignIn(server);
  const mayConnect = useCan()('agent') && awaitsUser(server);
  const connect = takesOwnSignIn(server) ? (
    <SignInButton start={start} />
  ) : (
    <YourKeyButton server={server} title={title} />
  );
  const readiness =
    status.state === 'ready' ? (
      <span class="muted small">{plural(status.toolCount, 'tool')}</span>
    ) : (
      <StateBadge look={stateOf(server)} />
    );
  return (
    <li class="stack tight">
      <div class="row between">
        <div>
          <a class="name" href={hrefOf(server)}>
            {title}
          </a>
          {description && <p class="muted small clamp">{description}</p>}
          {status.error && <p class="muted small">{inFormTerms(status.error)}</p>}
        </div>
        {mayConnect ? connect : readiness}
      </div>
      {mayConnect && <SignInNotices start={start} />}
    </li>
  );
}
