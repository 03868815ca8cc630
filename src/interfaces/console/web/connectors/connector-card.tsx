import type { McpServer } from '../../../../registry/servers/server-definition';
import type { McpConnector } from '../../../../remote/management/mcp-connectors.service';
import { YourKeyButton } from '../keys/your-key';
import { isNamed } from '../servers/access';
import { EnableButton } from '../servers/enable-button';
import { inFormTerms } from '../servers/form-terms';
import { hrefOf } from '../servers/server-routes';
import { stateOf } from '../servers/server-state';
import { SignInButton, SignInNotices, useSignIn } from '../servers/sign-in-start';
import { useCaller, useCan } from '../shell/caller';
import { Badge, StateBadge } from '../ui/badge';
import { Button } from '../ui/button';
import { plural } from '../ui/format';
import { Notice } from '../ui/notice';
import { InstallButton, type Installed, RemoveButton, TenantKeyButton } from './connector-buttons';
import { hasTenantKeys } from './connector-state';

export function ConnectorCard({
  connector,
  server,
}: {
  connector: McpConnector;
  server?: McpServer;
}) {
  const { title, description } = connector;
  return (
    <section class="card card-body stack connector" aria-label={title}>
      <div class="stack tight">
        <div class="row between">
          <h2>{title}</h2>
          {server ? <StateBadge look={stateOf(server)} /> : <Badge>Not installed</Badge>}
        </div>
        {description && <p class="muted">{description}</p>}
      </div>
      {server ? (
        <InstalledControls connector={connector} server={server} />
      ) : (
        <InstallOffer connector={connector} />
      )}
    </section>
  );
}

function InstallOffer({ connector }: { connector: McpConnector }) {
  const { conflict, tenantHeaders, userHeaders, signIn } = connector;
  const isAdmin = useCan()('admin');
  if (conflict) {
    return (
      <Notice tone="warning" title="Its name is taken">
        Your organisation's own server <a href={`#/servers/${conflict}`}>{conflict}</a> keeps
        working, and its tools would have the same names. To use this connector in its place,{' '}
        {isAdmin ? 'delete' : 'an admin has to delete'} that server.
      </Notice>
    );
  }
  const needs = [
    tenantHeaders.length > 0 && 'It needs a key from your account with the service.',
    userHeaders.length > 0 && 'Each user enters a key of their own.',
    signIn === 'Tenant' && 'An admin signs in once, for everyone.',
    signIn === 'User' && 'Each user signs in with their own account.',
    !isAdmin && 'An admin can install it.',
  ].filter(Boolean);
  return (
    <>
      {needs.length > 0 && <p class="muted small">{needs.join(' ')}</p>}
      {isAdmin && (
        <footer class="row end">
          <InstallButton connector={connector} />
        </footer>
      )}
    </>
  );
}

function InstalledControls({ connector, server }: Installed) {
  const { title, alwaysInstalled, tenantHeaders, userHeaders, signIn } = connector;
  const { state, error, toolCount } = server.status;
  const can = useCan();
  const mayUse = isNamed(useCaller(), server.access);
  const start = useSignIn(server);
  const isAdmin = can('admin');
  const isWaiting = state === 'needs_authorization';
  const hasKeys = hasTenantKeys(connector, server);
  const actsForSelf = can('agent') && mayUse && server.enabled && hasKeys;
  const signsIn = isWaiting && (signIn === 'User' ? actsForSelf : signIn && isAdmin && hasKeys);
  const isKeyInDoubt =
    tenantHeaders.length > 0 && (!hasKeys || (isWaiting && !signIn && userHeaders.length === 0));
  return (
    <>
      <div class="stack tight small">
        {state === 'ready' && <p class="muted">{plural(toolCount, 'tool')} for your agents.</p>}
        {error && <p class={`toned ${stateOf(server)[1]}`}>{inFormTerms(error)}</p>}
        {!mayUse && <p class="muted">You manage it, but are not among those who can use it.</p>}
        {alwaysInstalled && isAdmin && (
          <p class="muted">
            It comes with this application, so it can be disabled but not removed.
          </p>
        )}
      </div>
      {signsIn && <SignInNotices start={start} />}
      <footer class="row between">
        <div class="row">
          <Button href={hrefOf(server)}>Details</Button>
          {isAdmin && !alwaysInstalled && <RemoveButton connector={connector} server={server} />}
        </div>
        <div class="row">
          {isAdmin && (alwaysInstalled || !server.enabled) && <EnableButton server={server} />}
          {isAdmin && isKeyInDoubt && <TenantKeyButton connector={connector} server={server} />}
          {actsForSelf && userHeaders.length > 0 && <YourKeyButton server={server} title={title} />}
          {signsIn && <SignInButton start={start} />}
        </div>
      </footer>
    </>
  );
}
