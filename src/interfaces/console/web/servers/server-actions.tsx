import { Pencil, RefreshCw } from 'lucide-preact';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { ifMatch, request } from '../api/client';
import { useAction } from '../api/queries';
import { RemoveButton } from '../connectors/connector-buttons';
import { useConnectorOf } from '../connectors/connector-state';
import { useFeatures } from '../shell/features';
import { navigate } from '../shell/router';
import { Button } from '../ui/button';
import { DeleteButton } from '../ui/confirm-button';
import { toast } from '../ui/toasts';
import { EnableButton } from './enable-button';
import { useRefresh } from './refresh';
import { kindOf, routeOf } from './server-routes';
import { SERVER_ROUTES as changes } from './server-state';

export function ServerActions({ server }: { server: McpServer }) {
  const { name, enabled } = server;
  const kind = kindOf(server);
  const route = routeOf(server);
  const connector = useConnectorOf(server);
  const isAllowed = useFeatures().customServers || server.connector !== null;
  const refresh = useRefresh(route);
  const remove = useAction(
    (seen: McpServer) => request('DELETE', route, { headers: ifMatch(seen) }),
    {
      changes,
      onSuccess: () => {
        toast(`Deleted ${name}.`);
        navigate(kind.list[1]);
      },
    },
  );
  return (
    <>
      {!server.connector && (
        <DeleteButton name={name} busy={remove.isPending} onConfirm={() => remove.mutate(server)}>
          Agents lose its tools at once, and its sign-ins and entered keys are removed. Its calls
          stay in the log.
        </DeleteButton>
      )}
      {connector && !connector.alwaysInstalled && (
        <RemoveButton
          connector={connector}
          server={server}
          onRemoved={() => navigate('#/connectors')}
        />
      )}
      {isAllowed && (
        <>
          <EnableButton server={server} />
          {enabled && (
            <Button icon={RefreshCw} busy={refresh.isPending} onClick={() => refresh.mutate()}>
              Refresh
            </Button>
          )}
          <Button variant="primary" icon={Pencil} href={`${kind.editHref}/${name}`}>
            Edit
          </Button>
        </>
      )}
    </>
  );
}
