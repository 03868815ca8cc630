import { Pencil, Power, RefreshCw } from 'lucide-preact';
import type { McpRefreshResult } from '../../../../remote/discovery/server-refresher';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { ifMatch, request } from '../api/client';
import { useAction } from '../api/queries';
import { navigate } from '../shell/router';
import { Button } from '../ui/button';
import { DeleteButton } from '../ui/confirm-button';
import { plural } from '../ui/format';
import { toast } from '../ui/toasts';
import { SERVER_ROUTES as changes } from './server-state';

export function ServerActions({ server }: { server: McpServer }) {
  const { name, enabled } = server;
  const route = `mcp-servers/${name}`;
  const headers = ifMatch(server);
  const refresh = useAction(() => request<McpRefreshResult>('POST', `${route}/refresh`), {
    changes,
    onSuccess: ({ toolCount }) => toast(`Refreshed: ${plural(toolCount, 'tool')}.`),
  });
  const toggle = useAction(
    () => request('PATCH', route, { headers, body: { enabled: !enabled } }),
    { changes },
  );
  const remove = useAction(() => request('DELETE', route, { headers }), {
    changes,
    onSuccess: () => {
      toast(`Deleted ${name}.`);
      navigate('#/servers');
    },
  });
  return (
    <>
      <DeleteButton name={name} busy={remove.isPending} onConfirm={() => remove.mutate()}>
        Agents lose its tools at once, and its sign-ins are removed. Its calls stay in the log.
      </DeleteButton>
      <Button icon={Power} busy={toggle.isPending} onClick={() => toggle.mutate()}>
        {enabled ? 'Disable' : 'Enable'}
      </Button>
      {enabled && (
        <Button icon={RefreshCw} busy={refresh.isPending} onClick={() => refresh.mutate()}>
          Refresh
        </Button>
      )}
      <Button variant="primary" icon={Pencil} href={`#/edit-server/${name}`}>
        Edit
      </Button>
    </>
  );
}
