import { KeyRound, Plus, Trash2 } from 'lucide-preact';
import type { McpServer } from '../../../../registry/servers/server-definition';
import type { McpConnector } from '../../../../remote/management/mcp-connectors.service';
import { ifMatch, request, unlessChanged } from '../api/client';
import { useAction } from '../api/queries';
import { enterKeys } from '../keys/enter-keys';
import { KeysDialog } from '../keys/keys-dialog';
import { SERVER_ROUTES as changes } from '../servers/server-state';
import { ConfirmButton } from '../ui/confirm-button';
import { DialogButton } from '../ui/dialog-button';
import { toast } from '../ui/toasts';
import { hasTenantKeys } from './connector-state';

export interface Installed {
  connector: McpConnector;
  server: McpServer;
}

const SHARED_KEY = 'It is used for everyone in your organisation who can use the connector.';

export function InstallButton({ connector }: { connector: McpConnector }) {
  const { name, title, tenantHeaders } = connector;
  const done = `Installed ${title}.`;
  const put = (secretHeaders: Record<string, string>) =>
    request('PUT', `connectors/${name}`, { headers: unlessChanged(), body: { secretHeaders } });
  const install = useAction(() => put({}), { changes, onSuccess: () => toast(done) });
  if (tenantHeaders.length === 0) {
    return (
      <ConfirmButton
        variant="primary"
        icon={Plus}
        label="Install"
        question={`Install ${title}?`}
        isHarmless
        busy={install.isPending}
        onConfirm={() => install.mutate()}
      >
        Agents in your organisation get its tools. You can limit who uses it, or remove it, at any
        time.
      </ConfirmButton>
    );
  }
  return (
    <DialogButton label="Install" variant="primary" icon={Plus}>
      {(close) => (
        <KeysDialog
          title={`Install ${title}`}
          names={tenantHeaders}
          submitLabel="Install"
          save={put}
          done={done}
          onClose={close}
        >
          Paste the key from your account with {title}. {SHARED_KEY}
        </KeysDialog>
      )}
    </DialogButton>
  );
}

export function TenantKeyButton({ connector, server }: Installed) {
  const { title, tenantHeaders } = connector;
  const isEntered = hasTenantKeys(connector, server);
  return (
    <DialogButton
      label={isEntered ? 'Replace the key' : 'Enter the key'}
      icon={KeyRound}
      variant={isEntered ? undefined : 'primary'}
    >
      {(close) => (
        <KeysDialog
          title={`The key for ${title}`}
          names={tenantHeaders}
          save={(secretHeaders) => enterKeys(server, { secretHeaders })}
          done={`Saved the key for ${title}.`}
          onClose={close}
        >
          {SHARED_KEY}
        </KeysDialog>
      )}
    </DialogButton>
  );
}

export function RemoveButton({
  connector,
  server,
  onRemoved,
}: Installed & { onRemoved?: () => void }) {
  const { name, title } = connector;
  const remove = useAction(
    (seen: McpServer) => request('DELETE', `connectors/${name}`, { headers: ifMatch(seen) }),
    {
      changes,
      onSuccess: () => {
        toast(`Removed ${title}.`);
        onRemoved?.();
      },
    },
  );
  return (
    <ConfirmButton
      variant="quiet"
      icon={Trash2}
      label="Remove"
      question={`Remove ${title}?`}
      busy={remove.isPending}
      onConfirm={() => remove.mutate(server)}
    >
      Everyone loses its tools at once. Its settings, keys and sign-ins are deleted, and installing
      it again does not bring them back.
    </ConfirmButton>
  );
}
