import type { McpServer } from '../../../../registry/servers/server-definition';
import { ServerChanges } from '../approvals/tool-changes';
import { useCan } from '../shell/caller';
import { Card } from '../ui/card';
import { Facts } from '../ui/facts';
import { RelativeTime } from '../ui/time';
import { OAuthCard } from './oauth-card';
import { SecretsCard } from './secrets-card';
import { SESSION_SCOPES, TRANSPORTS } from './server-values';

export function ServerOverview({ server }: { server: McpServer }) {
  const can = useCan();
  const { name, status, allowedTools, blockedTools } = server;
  const signsIn = server.oauthEnabled && server.oauthAuthorizationMode === 'AuthorizationCode';
  const patterns = (globs: string[]) => globs.length > 0 && <code>{globs.join(', ')}</code>;
  return (
    <>
      {signsIn && <OAuthCard server={server} />}
      <ServerChanges server={server} />
      <div class="columns even">
        <Card title="Connection">
          <Facts
            facts={{
              Endpoint: <code>{server.endpoint}</code>,
              Transport: TRANSPORTS[server.transport],
              Protocol: status.protocolVersion,
              OAuth: server.oauthEnabled && !signsIn && 'Client credentials',
              Headers: Object.keys(server.headers).join(', '),
              Listed: status.lastListedAt ? <RelativeTime at={status.lastListedAt} /> : 'Never',
              Edited: <RelativeTime at={server.updatedAt} />,
            }}
          />
        </Card>
        <Card title="Policy">
          <Facts
            facts={{
              Calls: server.requiresApproval ? 'Need approval' : 'Run without approval',
              'Changed tools': server.pinTools ? 'Held until accepted' : 'Served at once',
              Sessions: SESSION_SCOPES[server.sessionScope],
              Allowed: allowedTools ? patterns(allowedTools) || 'No tools' : 'All tools',
              Blocked: patterns(blockedTools) || 'None',
              Activity: can('operator') && <a href={`#/activity?server=${name}`}>See its usage</a>,
            }}
          />
        </Card>
      </div>
      {can('admin') && <SecretsCard name={name} />}
    </>
  );
}
