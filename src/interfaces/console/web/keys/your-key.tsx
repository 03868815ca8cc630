import { KeyRound } from 'lucide-preact';
import type { McpUserKeysStatus } from '../../../../registry/credentials/entered/user-keys.dto';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { request } from '../api/client';
import { useAction, useApi } from '../api/queries';
import { SERVER_ROUTES } from '../servers/server-state';
import { useCan } from '../shell/caller';
import { StateBadge } from '../ui/badge';
import { Card } from '../ui/card';
import { ConfirmButton } from '../ui/confirm-button';
import { DialogButton } from '../ui/dialog-button';
import { Facts } from '../ui/facts';
import { Loaded } from '../ui/loaded';
import { toast } from '../ui/toasts';
import { unmovedServer } from './enter-keys';
import { originOf } from './entered-keys';
import { KeysDialog } from './keys-dialog';

interface YourKeyProps {
  server: McpServer;
  /** What the user knows the server as. */
  title: string;
}

const routeOf = ({ name }: McpServer) => `mcp-servers/${name}/credentials`;

const useYourKey = (server: McpServer) => useApi<McpUserKeysStatus>(routeOf(server));

export function YourKeyButton({ server, title }: YourKeyProps) {
  const { data } = useYourKey(server);
  if (!data) return null;
  const save = async (headers: Record<string, string>) => {
    await unmovedServer(server);
    await request('PUT', routeOf(server), { body: { headers } });
  };
  return (
    <DialogButton
      label={data.set ? 'Replace your key' : 'Enter your key'}
      icon={KeyRound}
      variant={data.set ? undefined : 'primary'}
    >
      {(close) => (
        <KeysDialog
          title={`Your key for ${title}`}
          names={server.userHeaders}
          save={save}
          done={`Saved your key for ${title}.`}
          onClose={close}
        >
          It is used only for you, and sent only to {originOf(server.endpoint)}.
        </KeysDialog>
      )}
    </DialogButton>
  );
}

export function YourKeyCard({ server, title }: YourKeyProps) {
  const status = useYourKey(server);
  const remove = useAction(() => request('DELETE', routeOf(server)), {
    changes: SERVER_ROUTES,
    onSuccess: () => toast(`Removed your key for ${title}.`),
  });
  const actions = useCan()('agent') && (
    <>
      {status.data?.set && (
        <ConfirmButton
          label="Remove your key"
          question={`Remove your key for ${title}?`}
          busy={remove.isPending}
          onConfirm={() => remove.mutate()}
        >
          You lose its tools until you enter a key again. Nobody else is affected.
        </ConfirmButton>
      )}
      <YourKeyButton server={server} title={title} />
    </>
  );
  return (
    <Card title="Your key" description="Each user enters a key of their own." actions={actions}>
      <Loaded query={status}>
        {({ set, headers }) => (
          <Facts
            facts={{
              Key: <StateBadge look={set ? ['Entered', 'success'] : ['Not entered', 'neutral']} />,
              'Sent in': headers.join(', '),
            }}
          />
        )}
      </Loaded>
    </Card>
  );
}
