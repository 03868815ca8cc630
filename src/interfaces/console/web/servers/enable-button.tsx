import { Power } from 'lucide-preact';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { ifMatch, request } from '../api/client';
import { useAction } from '../api/queries';
import { useServerTitle } from '../connectors/connector-state';
import { explainLocks } from '../connectors/locks';
import { ConfirmButton } from '../ui/confirm-button';
import { routeOf } from './server-routes';
import { SERVER_ROUTES } from './server-state';

export function EnableButton({ server }: { server: McpServer }) {
  const toggle = useAction(
    (seen: McpServer) =>
      request('PATCH', routeOf(seen), {
        headers: ifMatch(seen),
        body: { enabled: !seen.enabled },
      }).catch(explainLocks),
    { changes: SERVER_ROUTES },
  );
  const title = useServerTitle(server);
  const label = server.enabled ? 'Disable' : 'Enable';
  // A colleague's change turns it into its opposite, perhaps just before a click, so it asks first.
  return (
    <ConfirmButton
      icon={Power}
      label={label}
      question={`${label} ${title}?`}
      isHarmless={!server.enabled}
      busy={toggle.isPending}
      onConfirm={() => toggle.mutate(server)}
    >
      {server.enabled
        ? 'Everyone loses its tools until it is enabled again.'
        : 'Those who can use it get its tools back.'}
    </ConfirmButton>
  );
}
