import { Power } from 'lucide-preact';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { ifMatch, request } from '../api/client';
import { useAction } from '../api/queries';
import { useServerTitle } from '../connectors/connector-state';
import { explainLocks } from '../connectors/locks';
import { Button } from '../ui/button';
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
  const act = () => toggle.mutate(server);
  if (!server.connector) {
    return (
      <Button icon={Power} busy={toggle.isPending} onClick={act}>
        {label}
      </Button>
    );
  }
  // Cards in the gallery shift as states change, so a stray click must not decide anything.
  return (
    <ConfirmButton
      icon={Power}
      label={label}
      question={`${label} ${title}?`}
      isHarmless={!server.enabled}
      busy={toggle.isPending}
      onConfirm={act}
    >
      {server.enabled
        ? 'Everyone loses its tools until it is enabled again.'
        : 'Those who can use it get its tools back.'}
    </ConfirmButton>
  );
}
