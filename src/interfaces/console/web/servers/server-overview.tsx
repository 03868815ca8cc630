import type { McpServer, McpServerAccess } from '../../../../registry/servers/server-definition';
import { describeApprovers } from '../approvals/approvers';
import { ServerChanges } from '../approvals/tool-changes';
import { useConnectorOf } from '../connectors/connector-state';
import { TenantKeyCard } from '../connectors/tenant-key-card';
import { enteredNames } from '../keys/entered-keys';
import { SecretsCard } from '../keys/secrets-card';
import { YourKeyCard } from '../keys/your-key';
import { useCaller, useCan } from '../shell/caller';
import { Card } from '../ui/card';
import { Chips } from '../ui/chips';
import { Facts } from '../ui/facts';
import { RelativeTime } from '../ui/time';
import { isNamed } from './access';
import { takesSignIn } from './consequences';
import { OAuthCard } from './oauth-card';
import { kindOf } from './server-routes';
import { SESSION_SCOPES, TRANSPORTS } from './server-values';

export function ServerOverview({ server }: { server: McpServer }) {
  const isShared = !kindOf(server).isPersonal;
  const isAdmin = useCan()('admin');
  const mayUse = isNamed(useCaller(), server.access);
  const connector = useConnectorOf(server);
  const title = connector?.title ?? server.name;
  const signsIn = takesSignIn(server);
  return (
    <>
      {isAdmin && !!connector?.tenantHeaders.length && (
        <TenantKeyCard connector={connector} server={server} />
      )}
      {signsIn && (mayUse || server.oauthGrantOwner === 'Tenant') && <OAuthCard server={server} />}
      {mayUse && server.userHeaders.length > 0 && <YourKeyCard server={server} title={title} />}
      <ServerChanges server={server} />
      <div class="columns even">
        <Connection server={server} />
        <Policy server={server} />
      </div>
      {isAdmin && isShared && !server.connector && <SecretsCard server={server} />}
    </>
  );
}

function Connection({ server }: { server: McpServer }) {
  const { status, oauthEnabled, oauthAuthorizationMode } = server;
  const entered = [server.headerConfigurationKeys, server.queryConfigurationKeys].flatMap(
    enteredNames,
  );
  const details = server.connector
    ? { 'Provided by': 'This application' }
    : {
        Endpoint: <code>{server.endpoint}</code>,
        Transport: TRANSPORTS[server.transport],
        Protocol: status.protocolVersion,
        OAuth:
          oauthEnabled && oauthAuthorizationMode === 'ClientCredentials' && 'Client credentials',
        Headers: Object.keys(server.headers).join(', '),
        'Forwarded _meta': server.forwardMeta.join(', '),
        'Entered keys': kindOf(server).isPersonal && entered.join(', '),
      };
  return (
    <Card title="Connection">
      <Facts
        facts={{
          ...details,
          Listed: status.lastListedAt ? <RelativeTime at={status.lastListedAt} /> : 'Never',
          Edited: <RelativeTime at={server.updatedAt} />,
        }}
      />
    </Card>
  );
}

function Policy({ server }: { server: McpServer }) {
  const { name, access, allowedTools, blockedTools } = server;
  const { isPersonal } = kindOf(server);
  const seesActivity = useCan()('operator');
  const patterns = (globs: string[]) => globs.length > 0 && <code>{globs.join(', ')}</code>;
  return (
    <Card title="Policy">
      <Facts
        facts={{
          'Who can use it': isPersonal ? 'Only you' : describeAccess(access),
          Users: !!access?.users.length && <Chips items={access.users} />,
          Groups: !!access?.groups.length && <Chips items={access.groups} />,
          Calls: server.requiresApproval ? 'Need approval' : 'Run without approval',
          'Who approves':
            (server.requiresApproval || server.approvers !== 'Operator') &&
            describeApprovers([server.approvers]),
          Payloads: server.capturePayloads ? 'Captured, for admins to read' : 'Not captured',
          'Changed tools': server.pinTools ? 'Held until accepted' : 'Served at once',
          Sessions: !isPersonal && !server.connector && SESSION_SCOPES[server.sessionScope],
          Allowed: allowedTools ? patterns(allowedTools) || 'No tools' : 'All tools',
          Blocked: patterns(blockedTools) || 'None',
          Activity: seesActivity && <a href={`#/activity?server=${name}`}>See its usage</a>,
        }}
      />
    </Card>
  );
}

function describeAccess(access: McpServerAccess | null): string {
  if (!access) return 'Everyone';
  return access.users.length + access.groups.length > 0 ? 'Only those named here' : 'Nobody';
}
